"""Puts lines that repeat a passage in one batch, and their answers back in order."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from typing import TypeVar

from more_itertools import flatten

from dcmn_plugin.data import Passage
from dcmn_plugin.data.batching import by_passage, fill
from dcmn_plugin.predictors.lanes import map_in_lanes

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
    for ahead in fill(passages, look_ahead, lambda passage: len(passage.questions)):
        waiting: dict[int, Answer] = {}
        written = 0
        halves = _batches(ahead, batch_size, batch_size // 2)
        in_lanes = side_by_side and batch_size > 1 and _divide_evenly(halves, ahead)
        numbered = halves if in_lanes else _batches(ahead, batch_size, batch_size)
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


def _batches(passages: list[Passage], together: int, size: int) -> list[list[int]]:
    """A passage's lines stay in one batch until they hold `together` questions."""
    counts = [len(passage.questions) for passage in passages]
    groups = by_passage(range(len(passages)), lambda at: passages[at].text, together, counts.__getitem__)
    return [[*flatten(batch)] for batch in fill(groups, size, lambda group: sum(counts[at] for at in group))]
