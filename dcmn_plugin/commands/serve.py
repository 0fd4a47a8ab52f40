import argparse
import logging
import signal
import sys

from allennlp.commands import Subcommand
from allennlp.common.checks import ConfigurationError

from dcmn_plugin.api import load
from dcmn_plugin.commands.arguments import add_model_arguments

LOCALHOST = "127.0.0.1"
# A short request takes hundreds of turns with Python's lock, and may wait this many seconds for each.
SWITCH_INTERVAL = 0.0002


@Subcommand.register("serve")
class Serve(Subcommand):
    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        summary = "Answer questions and audit files on a web page, and answer at POST /predict."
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
    from dcmn_plugin.web.app import create_app  # only this command needs the web libraries
    from dcmn_plugin.web.listening import listen
    from dcmn_plugin.web.turns import Turns

    if not 0 <= args.port < 2**16:
        raise ConfigurationError(f"--port must be from 0 to 65535, not {args.port}")
    trusted_hosts = [LOCALHOST, "localhost"] if args.host in (LOCALHOST, "localhost") else None
    model = load(args.archive_file, args.cuda_devices)
    turns = Turns(model)
    app = create_app(model, trusted_hosts, turns, args.archive_file)
    try:
        server = listen(app, args.host, args.port)
    except (OSError, ValueError) as error:
        raise ConfigurationError(f"cannot listen on {args.host}:{args.port}: {error}") from None
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    sys.setswitchinterval(SWITCH_INTERVAL)
    turns.warm_up()

    def stop(*unused: object) -> None:
        turns.refuse_all()
        raise KeyboardInterrupt  # on which waitress lets its threads finish, and returns

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    print(f"Serving on http://{args.host}:{getattr(server, 'effective_port', args.port)}/", flush=True)
    server.run()
    turns.wait_until_idle()
