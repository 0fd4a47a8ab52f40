"""Puts lines that repeat a passage in one batch, and their answers back in order."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from typing import TypeVar

from more_itertools import map_reduce

from dcmn_plugin.data import InputError, Passage
from dcmn_plugin.predictors.lanes import map_in_lanes

Item = TypeVar("Item")
Answer = TypeVar("Answer")


def answer_in_order(
    answer: Callable[[list[Passage]], Sequence[Answer]],
    passages: Iterable[Passage],
    batch_size: int,
    look_ahead: int,
    side_by_side: bool = False,
) -> Iterator[Answer]:
    """Sizes count questions. On an `InputError`, the passages before it are answered first.

    With `side_by_side`, two threads may call `answer` at once, each with half a batch.
    """
    for ahead in _fill(passages, look_ahead, lambda passage: len(passage.questions)):
        by_text = map_reduce(range(len(ahead)), [passage.text for passage in ahead].__getitem__)
        waiting: dict[int, Answer] = {}
        written = 0
        copies = list(by_text.values())
        halves = list(_batches(copies, ahead, batch_size, batch_size // 2))
        in_lanes = side_by_side and batch_size > 1 and _divide_evenly(halves, ahead)
        numbered = halves if in_lanes else list(_batches(copies, ahead, batch_size, batch_size))
        batches = [[ahead[number] for number in numbers] for numbers in numbered]
        with closing(map_in_lanes(answer, batches) if in_lanes else (answer(b) for b in batches)) as answers:
            for numbers, of_batch in zip(numbered, answers, strict=True):
                waiting.update(zip(numbers, of_batch, strict=True))
                while written in waiting:
                    yield waiting.pop(written)
                    written += 1


def _divide_evenly(batches: list[list[int]], passages: list[Passage]) -> bool:
    """A batch that holds much of the work is better off with all the cores."""
    work = [sum(len(passages[at].text) * len(passages[at].questions) for at in batch) for batch in batches]
    return 4 * max(work) < sum(work)


def _batches(
    copies: list[list[int]], passages: list[Passage], together: int, size: int
) -> Iterator[list[int]]:
    def questions(numbers: list[int]) -> int:
        return sum(len(passages[number].questions) for number in numbers)

    # A passage's lines stay together until they hold `together` questions.
    groups = (group for each in copies for group in _fill(each, together, lambda number: questions([number])))
    for batch in _fill(groups, size, questions):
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
