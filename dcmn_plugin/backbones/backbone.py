from collections.abc import Sequence
from typing import NamedTuple, Protocol

from torch import Tensor

from dcmn_plugin.backbones.rows import Row


class Encoded(NamedTuple):
    """For each row, `vectors` as (kept tokens, hidden), and `kept` as (tokens,): false if dropped."""

    vectors: list[Tensor]
    kept: list[Tensor]


class Backbone(Protocol):
    def encode(self, rows: Sequence[Row]) -> Encoded: ...
