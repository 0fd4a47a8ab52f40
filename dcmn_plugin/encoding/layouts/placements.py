"""What a layout produces: where each question's texts lie in the encoder's rows."""

from collections.abc import Sequence
from dataclasses import dataclass

from dcmn_plugin.backbones.rows import Row


@dataclass(frozen=True)
class Placement:
    """Where one option, its question and its passage lie. `summary` is the token that stands for it.

    `letter` is its place among the options of a prompt.
    """

    row: Row
    passage: range
    question: range
    option: range
    summary: int
    letter: int = 0


@dataclass(frozen=True)
class PlacedQuestion:
    """`options` are in the user's order. `sentence_ids` has an entry for each passage token that is read."""

    options: list[Placement]
    sentence_ids: list[int]
    truncated: bool
    warnings: tuple[str, ...] = ()
    passage_read: float = 1.0


def rows_of(questions: Sequence[PlacedQuestion]) -> list[Row]:
    """Each row once, in order."""
    return list(dict.fromkeys(option.row for question in questions for option in question.options))
