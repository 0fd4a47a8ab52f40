"""AllenNLP's own `main`, with users' mistakes reported in one line."""

import gc

import transformers
from allennlp.commands import main

from dcmn_plugin.backbones.cores import computing_on, usable_cores
from dcmn_plugin.backbones.encoders.onednn_linear import limit_kernel_caches
from dcmn_plugin.commands.reporting import reporting_mistakes
from dcmn_plugin.training.worker_errors import unwrapping_worker_errors


def run() -> None:
    # Otherwise every load reports the decoder or pooler weights that we leave out on purpose.
    transformers.logging.set_verbosity_error()
    limit_kernel_caches()
    gc.freeze()  # what the imports made lasts to the end, so it need not be searched for garbage
    with reporting_mistakes(), computing_on(usable_cores()), unwrapping_worker_errors():
        main(prog="allennlp")
