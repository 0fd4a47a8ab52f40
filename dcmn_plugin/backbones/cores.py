"""How many threads may compute at once, and a limit on them that holds for one thread alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import joblib
import torch
from threadpoolctl import ThreadpoolController


def usable_cores() -> int:
    """torch's own number follows `OMP_NUM_THREADS`. joblib's follows affinity and a container's quota."""
    return min(torch.get_num_threads(), joblib.cpu_count())


@contextmanager
def computing_on(cores: int) -> Iterator[None]:
    """Unlike `torch.set_num_threads`, this leaves the rest of the program's threads as they are."""
    torch.get_num_threads()  # a thread's first such call would undo the limit
    with _openmp().limit(limits=cores):
        yield


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")
