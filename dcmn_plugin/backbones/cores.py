"""Shares the usable cores among workers, without changing any setting of the whole program."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from typing import TypeVar

import joblib
import torch
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_cores() -> int:
    """torch's own number follows `OMP_NUM_THREADS`. joblib's follows affinity and a container's quota."""
    return min(torch.get_num_threads(), joblib.cpu_count())


def count_workers(cores: int) -> int:
    """Workers side by side use cores better than threads within one product. The rest speed up a lone row."""
    return min(cores, max(2, cores // 2))


def side_by_side(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """As `map`, over the cores that this thread may use. The workers see its context variables."""
    context = copy_context()

    def run(item: Item) -> Result:
        with computing_on(1):
            return context.copy().run(function, item)

    if (workers := min(count_workers(usable_cores()), len(items))) < 2:
        return list(map(function, items))
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(run, items))


@contextmanager
def computing_on(cores: int) -> Iterator[None]:
    """Unlike `torch.set_num_threads`, this leaves the rest of the program's threads as they are."""
    torch.get_num_threads()  # a thread's first such call would undo the limit
    with _openmp().limit(limits=cores):
        yield


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")
