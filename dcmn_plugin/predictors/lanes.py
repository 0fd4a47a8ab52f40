"""Answers two batches side by side. Each has a lane: a thread with half of the cores.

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

from dcmn_plugin.models.multiple_choice import MultipleChoiceModel

Batch = TypeVar("Batch")
Result = TypeVar("Result")


MOST_UNREAD_BATCHES = 8
_STATELESS_PACKAGES = {"dcmn_plugin", "torch", "transformers"}


def suits_lanes(predictor: Predictor, model: torch.nn.Module) -> bool:
    """A user's own part or hook may keep state between calls, so a model with one reads in turn."""
    if not isinstance(model, MultipleChoiceModel) or torch.get_num_threads() < 2:
        return False
    modules = list(model.modules())
    parts = [predictor, *modules, getattr(model.embedder, "layout", model)]
    return (
        model.temperature.is_cpu
        and all(type(part).__module__.partition(".")[0] in _STATELESS_PACKAGES for part in parts)
        and not any(module._forward_hooks or module._forward_pre_hooks for module in modules)
    )


def map_in_lanes(function: Callable[[Batch], Result], batches: Sequence[Batch]) -> Generator[Result]:
    """As `map`: results and errors come in order."""
    threads = torch.get_num_threads()
    shares, lanes = [max(1, threads // 2), threads - threads // 2], set()

    def open_lane() -> None:
        lanes.add(threading.get_ident())
        torch.get_num_threads()  # a thread's first such call would undo the next
        torch.set_num_threads(shares.pop())

    def stop_lane(*unused: object) -> None:
        if threading.get_ident() in lanes:
            raise CancelledError

    pool = ThreadPoolExecutor(len(shares), initializer=open_lane)
    try:
        started: deque[Future[Result]] = deque()
        for batch in batches:
            started.append(pool.submit(function, batch))
            if len(started) == MOST_UNREAD_BATCHES:
                yield started.popleft().result()
        yield from (future.result() for future in started)
    finally:
        # After Ctrl-C or an error, a lane stops at its next layer and not at the end of its batch.
        with register_module_forward_pre_hook(stop_lane):
            pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)  # threads started later take the last number that was set
