"""Puts lines that repeat a passage in one batch, and their answers back in order."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from more_itertools import map_reduce

from dcmn_plugin.data import InputError, Passage

Item = TypeVar("Item")
Answer = TypeVar("Answer")


def answer_in_order(
    answer: Callable[[list[Passage]], Sequence[Answer]],
    passages: Iterable[Passage],
    batch_size: int,
    look_ahead: int,
) -> Iterator[Answer]:
    """Sizes count questions. On an `InputError`, the passages before it are answered first."""
    for ahead in _fill(passages, look_ahead, lambda passage: len(passage.questions)):
        by_text = map_reduce(range(len(ahead)), [passage.text for passage in ahead].__getitem__)
        waiting: dict[int, Answer] = {}
        written = 0
        for numbers in _batches(list(by_text.values()), ahead, batch_size):
            waiting.update(zip(numbers, answer([ahead[number] for number in numbers]), strict=True))
            while written in waiting:
                yield waiting.pop(written)
                written += 1


def _batches(copies: list[list[int]], passages: list[Passage], batch_size: int) -> Iterator[list[int]]:
    def questions(numbers: list[int]) -> int:
        return sum(len(passages[number].questions) for number in numbers)

    # A passage's lines stay together until they fill a batch by themselves.
    groups = (
        group for each in copies for group in _fill(each, batch_size, lambda number: questions([number]))
    )
    for batch in _fill(groups, batch_size, questions):
        yield [number for group in batch for number in group]


def _fill(items: Iterable[Item], size: int, size_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Yields a list as soon as it reaches `size`, without waiting for the next item."""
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
