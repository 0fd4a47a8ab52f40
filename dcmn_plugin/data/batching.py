"""The rules by which questions are put together: for training, for answering and in an encoder's rows."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from more_itertools import map_reduce

from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.limits import WINDOW, rough_tokens
from dcmn_plugin.data.passage import Passage, Question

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


# Sixteen questions with four options, on passages that fill the window. Usual batches are far smaller.
MOST_PADDED_TOKENS = 16 * 4 * WINDOW
MOST_QUESTIONS = 64


def slices(batch: Sequence[Passage]) -> Iterator[dict[int, Passage]]:
    """Each slice has some of the batch's passages, by their index, with some of their questions."""
    asked: list[tuple[int, Question | None]] = []
    shape = (0, 0, 0)
    for at, passage in enumerate(batch):
        for question in passage.questions or [None]:
            own = _shape(passage, question) if question else (0, 0, 0)
            options, passage_tokens, text_tokens = shape = tuple(map(max, shape, own))  # type: ignore[assignment]
            padded = (len(asked) + 1) * options * (passage_tokens + text_tokens)
            if asked and (padded > MOST_PADDED_TOKENS or len(asked) == MOST_QUESTIONS):
                yield _passages(batch, asked)
                asked, shape = [], own
            asked.append((at, question))
    if asked:
        yield _passages(batch, asked)


def _shape(passage: Passage, question: Question) -> tuple[int, int, int]:
    """A model pads each of these to the largest in the batch."""
    longest = max((question.text, *question.options), key=len)
    options = 4 if question.is_cloze else max(4, len(question.options))
    return options, min(WINDOW, rough_tokens(passage.text)), min(WINDOW, rough_tokens(longest))


def _passages(batch: Sequence[Passage], asked: list[tuple[int, Question | None]]) -> dict[int, Passage]:
    by_passage = map_reduce(
        asked, lambda each: each[0], lambda each: each[1], lambda own: (*filter(None, own),)
    )
    return {
        at: batch[at] if len(own) == len(batch[at].questions) else replace(batch[at], questions=own)
        for at, own in by_passage.items()
    }
