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


def run() -> None:
    debugging = bool(os.environ.get("ALLENNLP_DEBUG"))
    default_level = "WARNING" if any(name in sys.argv[1:2] for name in PRINT_RESULTS_ONLY) else "INFO"
    level = "DEBUG" if debugging else os.environ.get("ALLENNLP_LOG_LEVEL", default_level).upper()
    logging.basicConfig(format="%(asctime)s - %(levelname)s - %(name)s - %(message)s", level=level)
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
