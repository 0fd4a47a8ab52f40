"""What a layout produces: token rows for the encoder, and where each text lies in them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

# The block number of tokens that belong to no one question, or to no one option.
SHARED = -1
# The option block of shared tokens that also see every option.
SEES_ALL_OPTIONS = -2
# Attention is dense, so a row takes no more questions once they hold this many tokens.
QUESTION_TOKENS_PER_ROW = 384


@dataclass(frozen=True)
class SentenceChoice:
    """Above the shared layers, only the `count` sentences that best suit the question and options go on."""

    count: int
    passage: range
    sentence_ids: list[int]
    question: range
    options: list[range]


@dataclass(frozen=True)
class SharedReading:
    """The encoder's first `layers` read `row` in place of a row that has its tokens at `indices`."""

    row: "Row"
    indices: list[int]
    layers: int
    choice: SentenceChoice | None = None


@dataclass(eq=False)
class Row:
    """One sequence for the encoder, with an entry for each token in every list.

    A token sees another if that one's question block and option block are each `SHARED` or its own.
    Where either token is marked `SEES_ALL_OPTIONS`, only the question blocks count.
    """

    token_ids: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    segments: list[int] = field(default_factory=list)
    question_blocks: list[int] = field(default_factory=list)
    option_blocks: list[int] = field(default_factory=list)
    shared: SharedReading | None = None

    def __len__(self) -> int:
        return len(self.token_ids)

    def ids_at(self, span: range) -> list[int]:
        return self.token_ids[span.start : span.stop]

    def only(self, indices: Sequence[int]) -> "Row":
        """These tokens alone, at the positions that they had."""
        lists = self.token_ids, self.positions, self.segments, self.question_blocks, self.option_blocks
        token_ids, positions, segments, questions, options = ([each[at] for at in indices] for each in lists)
        return Row(token_ids, positions, segments, questions, options)

    def add(
        self,
        token_ids: Sequence[int],
        position: int | None = None,
        segment: int = 0,
        question: int = SHARED,
        option: int = SHARED,
    ) -> range:
        """Append tokens and return their indices. Positions count on from `position`, or from the index."""
        start, count = len(self), len(token_ids)
        position = start if position is None else position
        self.token_ids += token_ids
        self.positions += range(position, position + count)
        self.segments += [segment] * count
        self.question_blocks += [question] * count
        self.option_blocks += [option] * count
        return range(start, start + count)


@dataclass(frozen=True)
class Placement:
    """Where one option, its question and its passage lie. `summary` is the token that stands for it."""

    row: Row
    passage: range
    question: range
    option: range
    summary: int


@dataclass(frozen=True)
class PlacedQuestion:
    """`options` are in the user's order. `sentence_ids` has an entry for each passage token that is read."""

    options: list[Placement]
    sentence_ids: list[int]
    truncated: bool


def rows_of(questions: Sequence[PlacedQuestion]) -> list[Row]:
    """Each row once, in order."""
    return list(dict.fromkeys(option.row for question in questions for option in question.options))
