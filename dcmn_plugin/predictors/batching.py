"""Puts lines that repeat a passage in one batch, and their answers back in order."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from typing import TypeVar

from more_itertools import flatten

from dcmn_plugin.backbones.cores import usable_cores
from dcmn_plugin.data import Passage
from dcmn_plugin.data.batching import by_passage, fill
from dcmn_plugin.predictors.lanes import map_in_lanes

Answer = TypeVar("Answer")

# A lane holds a passage with all its questions, so smaller shares would add memory beyond the batch size.
QUESTIONS_IN_A_LANE = 4


def answer_in_order(
    answer: Callable[[list[Passage]], Sequence[Answer]],
    passages: Iterable[Passage],
    batch_size: int,
    look_ahead: int,
    side_by_side: bool = False,
) -> Iterator[Answer]:
    """Sizes count questions. On an `InputError`, the passages before it are answered first.

    With `side_by_side`, several threads may call `answer` at once, each with a share of a batch.
    """
    for ahead in fill(passages, look_ahead, lambda passage: len(passage.questions)):
        waiting: dict[int, Answer] = {}
        written = 0
        lanes = _count_lanes(ahead, batch_size) if side_by_side else 1
        numbered = _batches(ahead, batch_size, batch_size // lanes)
        batches = [[ahead[number] for number in numbers] for numbers in numbered]
        with closing(map_in_lanes(answer, batches, lanes)) as answers:
            for numbers, of_batch in zip(numbered, answers, strict=True):
                waiting.update(zip(numbers, of_batch, strict=True))
                while written in waiting:
                    yield waiting.pop(written)
                    written += 1


def _count_lanes(passages: list[Passage], batch_size: int) -> int:
    """A batch that holds much of the work is better off with more of the cores."""
    most = min(usable_cores(), batch_size, max(2, batch_size // QUESTIONS_IN_A_LANE))
    for lanes in range(most, 1, -1):
        batches = _batches(passages, batch_size, batch_size // lanes)
        work = [
            sum(len(passages[at].text) * len(passages[at].questions) for at in batch) for batch in batches
        ]
        if 2 * lanes * max(work) < sum(work):
            return lanes
    return 1


def _batches(passages: list[Passage], together: int, size: int) -> list[list[int]]:
    """A passage's lines stay in one batch until they hold `together` questions."""
    counts = [len(passage.questions) for passage in passages]
    groups = by_passage(range(len(passages)), lambda at: passages[at].text, together, counts.__getitem__)
    return [[*flatten(batch)] for batch in fill(groups, size, lambda group: sum(counts[at] for at in group))]
