import argparse

from allennlp.commands import Subcommand
from allennlp.common.checks import ConfigurationError

from dcmn_plugin.api import load
from dcmn_plugin.commands.arguments import add_model_arguments

LOCALHOST = "127.0.0.1"


@Subcommand.register("serve")
class Serve(Subcommand):
    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        summary = "Answer questions on a web page, and at POST /predict."
        example = "Example: allennlp serve fast --port 8000"
        subparser = parser.add_parser(self.name, description=summary, help=summary, epilog=example)
        add_model_arguments(subparser)
        subparser.add_argument("--port", type=int, default=8000, help="0 takes any free one")
        subparser.add_argument(
            "--host", default=LOCALHOST, help="the address to listen on; there is no login"
        )
        subparser.set_defaults(func=serve)
        return subparser


def serve(args: argparse.Namespace) -> None:
    import waitress  # only this command needs the web libraries

    from dcmn_plugin.web.app import create_app

    if not 0 <= args.port < 2**16:
        raise ConfigurationError(f"--port must be from 0 to 65535, not {args.port}")
    trusted_hosts = [LOCALHOST, "localhost"] if args.host == LOCALHOST else None
    app = create_app(load(args.archive_file, args.cuda_device), trusted_hosts)
    try:
        server = waitress.create_server(app, host=args.host, port=args.port)
    except (OSError, ValueError) as error:
        raise ConfigurationError(f"cannot listen on {args.host}:{args.port}: {error}") from None
    print(f"Serving on http://{args.host}:{getattr(server, 'effective_port', args.port)}/", flush=True)
    server.run()
