"""The `allennlp` console script: AllenNLP's own, with users' mistakes reported in one line."""

import logging
import os
import signal
import sys

import transformers
from allennlp.commands import main
from allennlp.common.checks import ConfigurationError
from allennlp.common.util import SigTermReceived, install_sigterm_handler

from dcmn_plugin.backbones.encoders.onednn_linear import limit_kernel_caches
from dcmn_plugin.data import InputError

PRINT_RESULTS_ONLY = ("ablate", "audit", "ensemble", "evaluate", "export", "init", "predict", "serve")
# These say what was found in the data, and why a first use is slow.
NOTICES = ("dcmn_plugin.found", "dcmn_plugin.backbones")


def run() -> None:
    debugging = bool(os.environ.get("ALLENNLP_DEBUG"))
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
    install_sigterm_handler()
    limit_kernel_caches()
    try:
        main(prog="allennlp")
    except (InputError, ConfigurationError, OSError) as error:
        if debugging:
            raise
        sys.exit(f"error: {error}")
    except (KeyboardInterrupt, SigTermReceived) as stop:
        if debugging:
            raise
        # The status a shell gives to a program that the signal ended.
        sys.exit(128 + (signal.SIGINT if isinstance(stop, KeyboardInterrupt) else signal.SIGTERM))
