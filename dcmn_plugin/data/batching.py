"""The one rule by which questions are put together, for training, for prediction and in an encoder's rows."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

from more_itertools import map_reduce

from dcmn_plugin.data.errors import InputError

Item = TypeVar("Item")


def fill(items: Iterable[Item], size: float, size_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Yields a list as soon as it reaches `size`. On bad input, the items before it still come out."""
    batch: list[Item] = []
    total = 0
    try:
        for item in items:
            batch.append(item)
            total += size_of(item)
            if total >= size:
                yield batch
                batch, total = [], 0
    except InputError:
        if batch:
            yield batch
        raise
    if batch:
        yield batch


def by_passage(
    items: Iterable[Item], passage_of: Callable[[Item], Hashable], size: float, size_of: Callable[[Item], int]
) -> list[list[Item]]:
    """Items with the same passage go together, so that it can be read once, until they reach `size`."""
    return [group for same in map_reduce(items, passage_of).values() for group in fill(same, size, size_of)]
