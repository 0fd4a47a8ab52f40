"""The `allennlp` console script. `--help` and `convert` need no model, so they start without torch.

It lies outside the package, because importing that registers every component, which takes seconds.
"""

import os
import sys
from importlib.util import find_spec, module_from_spec
from pathlib import Path

# Their `__init__` imports what `convert` does not need.
_EMPTIED = ("", "._host", ".commands", ".encoding", ".encoding.layouts")
_DEFAULT_PLUGINS = ("allennlp_models", "allennlp_semparse", "allennlp_server")


def run() -> None:
    words = sys.argv[1:]
    is_help = words in ([], ["-h"], ["--help"])
    # --reader and --include-package may name any component.
    is_convert = words[:1] == ["convert"] and not any(each.startswith(("--r", "--i")) for each in words)
    if not (is_help or is_convert) or _has_other_plugins():
        from dcmn_plugin.commands import main

        return main.run()
    for name in _EMPTIED:
        spec = find_spec(f"dcmn_plugin{name}")
        assert spec
        sys.modules[spec.name] = module_from_spec(spec)
    if is_help:
        return print(Path(sys.modules["dcmn_plugin.commands"].__path__[0], "help.txt").read_text(), end="")
    _convert()


def _has_other_plugins() -> bool:
    """They may add commands and readers."""
    files = filter(Path.is_file, [Path(".allennlp_plugins"), Path.home() / ".allennlp/plugins"])
    listed = {name for file in files for name in file.read_bytes().split()}
    return bool(listed - {b"dcmn_plugin"}) or any(map(find_spec, _DEFAULT_PLUGINS))


def _convert() -> None:
    from dcmn_plugin._host.deferred_imports import FOR_MODELS, deferring_imports

    with deferring_imports(*FOR_MODELS):
        from allennlp.commands import ArgumentParserWithDefaults
        from allennlp.common import file_utils, util

        util.is_distributed = lambda: False  # every reader asks, and it would ask torch
        # Before it looks at any path, this imports the clients of three clouds.
        fetch = file_utils.cached_path
        file_utils.cached_path = lambda path: str(Path(path)) if os.path.exists(path) else fetch(path)

        from dcmn_plugin.commands.convert import Convert
        from dcmn_plugin.commands.outputs import refuse_overwriting, refuse_unwritable
        from dcmn_plugin.commands.reporting import reporting_mistakes

    with reporting_mistakes():
        parser = ArgumentParserWithDefaults(prog="allennlp")
        # Only for `convert --help` to show: with this flag, the command starts in full.
        own = Convert().add_subparser(parser.add_subparsers())
        own.add_argument("--include-package", help="additional packages to include")
        args = parser.parse_args()
        for step in refuse_overwriting, refuse_unwritable, args.func:
            step(args)
