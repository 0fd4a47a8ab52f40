"""The `allennlp` console script: AllenNLP's own, with users' mistakes reported in one line."""

import gc
import io
import logging
import os
import signal
import sys

import torch
import transformers
from allennlp.commands import main
from allennlp.common.checks import ConfigurationError
from allennlp.common.util import SigTermReceived, install_sigterm_handler

from dcmn_plugin.backbones.cores import computing_on, usable_cores
from dcmn_plugin.backbones.encoders.onednn_linear import limit_kernel_caches
from dcmn_plugin.commands.printing import discard_output
from dcmn_plugin.data import InputError
from dcmn_plugin.storage.whole_files import system_error
from dcmn_plugin.training.worker_errors import unwrapping_worker_errors

PRINT_RESULTS_ONLY = (
    "ablate",
    "audit",
    "convert",
    "ensemble",
    "evaluate",
    "export",
    "init",
    "predict",
    "print-results",
    "serve",
)
# These say what was found in the data, why a first use is slow, and which answers were kept from before.
NOTICES = ("dcmn_plugin.found", "dcmn_plugin.backbones", "dcmn_plugin.commands")
_SIGPIPE = 13  # Windows has no name for it


def run() -> None:
    debugging = bool(os.environ.get("ALLENNLP_DEBUG"))
    _set_up_output(debugging)
    install_sigterm_handler()
    limit_kernel_caches()
    gc.freeze()  # what the imports made lasts to the end, so it need not be searched for garbage
    try:
        with computing_on(usable_cores()), unwrapping_worker_errors():
            main(prog="allennlp")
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
    if isinstance(error, MemoryError | torch.OutOfMemoryError) or "can't allocate memory" in str(error):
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
    # Otherwise every load reports the decoder or pooler weights that we leave out on purpose.
    transformers.logging.set_verbosity_error()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console may lack a character of a file's name
        sys.stdout.reconfigure(errors="backslashreplace")
