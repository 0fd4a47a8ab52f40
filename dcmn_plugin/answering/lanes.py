"""Answers batches side by side. Each has a lane: a thread with a share of the cores.

One batch alone leaves cores idle through its Python steps and its many small tensor operations.
"""

import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import TypeVar

import torch
from allennlp.predictors import Predictor
from torch.nn.modules.module import register_module_forward_pre_hook

from dcmn_plugin.backbones.cores import computing_on, usable_cores
from dcmn_plugin.models.multiple_choice import MultipleChoiceModel

Batch = TypeVar("Batch")
Result = TypeVar("Result")


UNREAD_BATCHES_IN_A_LANE = 4
_STATELESS_PACKAGES = {"dcmn_plugin", "torch", "transformers"}


def is_stateless(predictor: Predictor, model: torch.nn.Module) -> bool:
    """Whether two threads may answer at once. A user's own part or hook may keep state between calls."""
    modules = list(model.modules())
    parts = [predictor, *modules, *(module.layout for module in modules if hasattr(module, "layout"))]
    is_ours = all(type(part).__module__.partition(".")[0] in _STATELESS_PACKAGES for part in parts)
    return is_ours and not any(module._forward_hooks or module._forward_pre_hooks for module in modules)


def suits_lanes(predictor: Predictor, model: torch.nn.Module) -> bool:
    has_cores = isinstance(model, MultipleChoiceModel) and model.temperature.is_cpu and usable_cores() > 1
    return has_cores and is_stateless(predictor, model)


def map_in_lanes(
    function: Callable[[Batch], Result], batches: Sequence[Batch], count: int
) -> Generator[Result]:
    """As `map`: results and errors come in order. With a `count` of 1, the caller's thread does the work."""
    cores, lanes = usable_cores(), set()

    def run(batch: Batch) -> Result:
        with computing_on(max(1, cores // count)):
            return function(batch)

    def stop_lane(*unused: object) -> None:
        if threading.get_ident() in lanes:
            raise CancelledError

    if count == 1:
        yield from map(run, batches)
        return
    pool = ThreadPoolExecutor(count, initializer=lambda: lanes.add(threading.get_ident()))
    try:
        started: deque[Future[Result]] = deque()
        for batch in batches:
            started.append(pool.submit(run, batch))
            if len(started) == UNREAD_BATCHES_IN_A_LANE * count:
                yield started.popleft().result()
        yield from (future.result() for future in started)
    finally:
        # After Ctrl-C or an error, a lane stops at its next layer and not at the end of its batch.
        with register_module_forward_pre_hook(stop_lane):
            pool.shutdown(cancel_futures=True)
