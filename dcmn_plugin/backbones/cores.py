"""Shares the usable cores among workers, without changing any setting of the whole program."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from typing import TypeVar

import joblib
import torch
from threadpoolctl import ThreadpoolController
from torch.nn.modules.module import register_module_forward_pre_hook

Item = TypeVar("Item")
Result = TypeVar("Result")

UNREAD_RESULTS_IN_A_LANE = 4


def usable_cores() -> int:
    """torch's own number follows `OMP_NUM_THREADS`. joblib's follows affinity and a container's quota."""
    return min(torch.get_num_threads(), joblib.cpu_count())


def count_workers(cores: int) -> int:
    """Workers side by side use cores better than threads within one product. The rest speed up a lone row."""
    return min(cores, max(2, cores // 2))


def threads_of_a_session() -> int:
    """Each worker computes on its own thread. They share the session's others, one for each spare core."""
    return 1 + usable_cores() - count_workers(usable_cores())


def side_by_side(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """As `map`, over the cores that this thread may use. The workers see its context variables."""
    if (workers := min(count_workers(usable_cores()), len(items))) < 2:
        return list(map(function, items))
    return list(map_in_lanes(function, items, workers, cores_each=1))


def map_in_lanes(
    function: Callable[[Item], Result], items: Sequence[Item], count: int, cores_each: int | None = None
) -> Generator[Result]:
    """As `map`, in `count` threads that share the cores: results and errors come in order.

    One batch alone leaves cores idle through its Python steps and its many small tensor operations.
    """
    cores, context, lanes = cores_each or max(1, usable_cores() // count), copy_context(), set()

    def run(item: Item) -> Result:
        with computing_on(cores):
            return context.copy().run(function, item)

    def stop_lane(*unused: object) -> None:
        if threading.get_ident() in lanes:
            raise CancelledError

    if count == 1:
        yield from map(run, items)
        return
    with ThreadPoolExecutor(count, initializer=lambda: lanes.add(threading.get_ident())) as pool:
        try:
            started: deque[Future[Result]] = deque()
            for item in items:
                started.append(pool.submit(run, item))
                if len(started) == UNREAD_RESULTS_IN_A_LANE * count:
                    yield started.popleft().result()
            yield from (future.result() for future in started)
        except BaseException:
            # After Ctrl-C or an error, a lane stops at its next layer and not at the end of its batch.
            with register_module_forward_pre_hook(stop_lane):
                pool.shutdown(cancel_futures=True)
            raise


@contextmanager
def computing_on(cores: int) -> Iterator[None]:
    """Unlike `torch.set_num_threads`, this leaves the rest of the program's threads as they are."""
    torch.get_num_threads()  # a thread's first such call would undo the limit
    with _openmp().limit(limits=cores):
        yield


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")
