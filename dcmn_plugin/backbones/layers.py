"""The two plain backbones: the word embeddings, and some of an encoder's layers over another backbone."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from dcmn_plugin.backbones.backbone import Backbone, Encoded
from dcmn_plugin.backbones.rows import Arrangement, Row, arrangement

GPU_TOKENS_PER_PASS = 16384

Run = Callable[[Tensor, Arrangement], Tensor]


@dataclass
class Words:
    embeddings: torch.nn.Embedding

    def encode(self, rows: Sequence[Row]) -> Encoded:
        ids = torch.tensor(
            [each for row in rows for each in row.token_ids], device=self.embeddings.weight.device
        )
        by_row = zip(rows, self.embeddings(ids).split(list(map(len, rows))), strict=True)
        vectors = [words if row.marks is None else words + row.marks for row, words in by_row]
        return Encoded(vectors, [ids.new_ones(len(row), dtype=torch.bool) for row in rows])


@dataclass
class Layers:
    """`run` takes and returns (rows, tokens, hidden). It is given only the tokens that `below` kept."""

    below: Backbone
    run: Run
    tokens_per_pass: int | None

    def encode(self, rows: Sequence[Row]) -> Encoded:
        vectors, kept, _ = self.below.encode(rows)
        rows = kept_tokens(rows, kept)
        # One row keeps a CPU busy, and there padding would only add work.
        max_tokens = self.tokens_per_pass or (1 if vectors[0].is_cpu else GPU_TOKENS_PER_PASS)
        for group in _of_like_length(rows, max_tokens):
            padded = pad_sequence([vectors[at] for at in group], batch_first=True)
            outputs = self.run(padded, arrangement([rows[at] for at in group], padded.device))
            for at, output in zip(group, outputs.to(padded.dtype), strict=True):
                vectors[at] = output[: len(rows[at])]
        return Encoded(vectors, kept)


def kept_tokens(rows: Sequence[Row], kept: Sequence[Tensor]) -> list[Row]:
    pairs = zip(rows, kept, strict=True)
    return [row if mask.all() else row.only(mask.nonzero()[:, 0].tolist()) for row, mask in pairs]


def _of_like_length(rows: Sequence[Row], max_tokens: int) -> Iterator[list[int]]:
    """The rows' indices, at most `max_tokens` to a group with padding. A longer row goes alone."""
    group: list[int] = []
    for at in sorted(range(len(rows)), key=lambda at: len(rows[at])):
        if group and (len(group) + 1) * len(rows[at]) > max_tokens:
            yield group
            group = []
        group.append(at)
    yield group
