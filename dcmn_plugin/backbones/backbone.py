from collections.abc import Sequence
from typing import NamedTuple, Protocol

from torch import Tensor

from dcmn_plugin.backbones.rows import Row


class Encoded(NamedTuple):
    """
    vectors: (kept tokens, hidden) for each row
    kept: (tokens,) for each row, false where a token was dropped
    option_scores: (rows, letters), the language model's own logits, if it is asked for them
    """

    vectors: list[Tensor]
    kept: list[Tensor]
    option_scores: Tensor | None = None

    def by_row(self) -> list["Encoded"]:
        scores = [None] * len(self.vectors) if self.option_scores is None else self.option_scores.split(1)
        return [Encoded([v], [k], s) for v, k, s in zip(self.vectors, self.kept, scores, strict=True)]


class Backbone(Protocol):
    def encode(self, rows: Sequence[Row]) -> Encoded: ...
