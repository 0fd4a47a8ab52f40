"""What a backbone reads and returns. A row has tokens, each with its position and what it may attend to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from dcmn_plugin.modules.tokens import pad

# The block number of tokens that belong to no one question, or to no one option.
SHARED = -1
# The option block of shared tokens that also see every option.
SEES_ALL_OPTIONS = -2
_PADDING_BLOCK = SHARED - 1
# Attention is dense, so a row takes no more questions once they hold this many tokens.
QUESTION_TOKENS_PER_ROW = 384


@dataclass(eq=False)
class Row:
    """One sequence for the encoder, with an entry for each token in every list.

    A token sees another if that one's question block and option block are each `SHARED` or its own.
    Where either token is marked `SEES_ALL_OPTIONS`, only the question blocks count.

    shared: how many tokens at the start are the same for all of a passage's questions
    echoes: those of the shared tokens that are read again with the question, which repeats them
    unseen: some tokens, each with others that it does not see, whatever their blocks
    marks: (tokens, hidden), to add to the word embeddings
    """

    token_ids: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    segments: list[int] = field(default_factory=list)
    question_blocks: list[int] = field(default_factory=list)
    option_blocks: list[int] = field(default_factory=list)
    shared: int | None = None
    echoes: list[int] = field(default_factory=list)
    unseen: list[tuple[range, list[int]]] = field(default_factory=list)
    marks: Tensor | None = None

    def __len__(self) -> int:
        return len(self.token_ids)

    def ids_at(self, span: range) -> list[int]:
        return self.token_ids[span.start : span.stop]

    def opening(self) -> tuple[int, ...]:
        return tuple(self.token_ids[: self.shared or 0])

    def own(self) -> list[int]:
        """The tokens that are read for this question alone."""
        return [*self.echoes, *range(self.shared or 0, len(self))]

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
class Arrangement:
    """
    positions, segments: (rows, tokens)
    visible: (rows, tokens, tokens), true where the first token may attend to the second
    """

    positions: Tensor
    segments: Tensor
    visible: Tensor

    @property
    def distances(self) -> Tensor:
        """(rows, tokens, tokens): the first token's position less the second's."""
        return self.positions[:, :, None] - self.positions[:, None, :]


def arrangement(rows: Sequence[Row], device: torch.device) -> Arrangement:
    question = pad([row.question_blocks for row in rows], device, _PADDING_BLOCK)[:, None, :]
    option = pad([row.option_blocks for row in rows], device)[:, None, :]
    sees_all = option == SEES_ALL_OPTIONS
    by_option = (option == SHARED) | (option == option.mT) | sees_all | sees_all.mT
    visible = ((question == SHARED) | (question == question.mT)) & by_option
    for seen, row in zip(visible, rows, strict=True):
        for tokens, others in row.unseen:
            seen[tokens.start : tokens.stop, others] = False
    positions, segments = [row.positions for row in rows], [row.segments for row in rows]
    return Arrangement(pad(positions, device), pad(segments, device), visible)


class Encoded(NamedTuple):
    """
    vectors: (tokens, hidden) for each row
    option_scores: (rows, letters), the language model's own logits, if it is asked for them
    """

    vectors: list[Tensor]
    option_scores: Tensor | None = None

    def by_row(self) -> list[tuple[Tensor, Tensor | None]]:
        scores = [None] * len(self.vectors) if self.option_scores is None else self.option_scores
        return list(zip(self.vectors, scores, strict=True))


class Backbone(Protocol):
    def encode(self, rows: Sequence[Row]) -> Encoded: ...
