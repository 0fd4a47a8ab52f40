"""What a command prints: its notices, and a user's mistake in one line."""

import io
import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from allennlp.common.checks import ConfigurationError
from allennlp.common.util import SigTermReceived, install_sigterm_handler

from dcmn_plugin.commands.printing import discard_output
from dcmn_plugin.data import InputError
from dcmn_plugin.storage.whole_files import system_error

PRINT_RESULTS_ONLY = (
    "ablate",
    "audit",
    "convert",
    "ensemble",
    "evaluate",
    "export",
    "share",
    "init",
    "predict",
    "print-results",
    "serve",
)
# These say what was found in the data, why a first use is slow, and which answers were kept from before.
NOTICES = ("dcmn_plugin.found", "dcmn_plugin.backbones", "dcmn_plugin.commands")
_SIGPIPE = 13  # Windows has no name for it


@contextmanager
def reporting_mistakes() -> Iterator[None]:
    debugging = bool(os.environ.get("ALLENNLP_DEBUG"))
    _set_up_output(debugging)
    install_sigterm_handler()
    try:
        yield
        sys.stdout.flush()
    except BaseException as error:
        if debugging or (status := _status(error)) is None:
            raise
        if isinstance(error, OSError):
            discard_output()
            sys.unraisablehook = lambda _: None  # a half-written workbook fails again as it is dropped
        sys.exit(status)


def _status(error: BaseException) -> int | str | None:
    """A message, or the status that a shell gives to a program that a signal ended. None for a bug."""
    match error:
        case KeyboardInterrupt():
            return 128 + signal.SIGINT
        case SigTermReceived():
            return 128 + signal.SIGTERM
        case BrokenPipeError():  # as after `| head`
            return 128 + _SIGPIPE
        case InputError() | ConfigurationError() | OSError():
            return f"error: {error}"
    if type(error).__name__.endswith("MemoryError") or "can't allocate memory" in str(error):
        return "error: out of memory; try a smaller model or batch size"
    return f"error: {cause}" if (cause := system_error(error)) else None


def _set_up_output(debugging: bool) -> None:
    results_only = any(name in sys.argv[1:2] for name in PRINT_RESULTS_ONLY)
    level = (
        "DEBUG"
        if debugging
        else os.environ.get("ALLENNLP_LOG_LEVEL", "WARNING" if results_only else "INFO").upper()
    )
    is_plain = level == "WARNING"
    logging.basicConfig(
        format="%(message)s" if is_plain else "%(asctime)s - %(levelname)s - %(name)s - %(message)s",
        level=level,
    )
    for name in NOTICES if is_plain else ():
        logging.getLogger(name).setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console may lack a character of a file's name
        sys.stdout.reconfigure(errors="backslashreplace")
