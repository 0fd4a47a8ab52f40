"""The plain backbones: word embeddings, layers over another backbone, and ways to run those."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from dcmn_plugin._host.devices import half_precision
from dcmn_plugin.backbones.rows import (
    QUESTION_TOKENS_PER_ROW,
    SEES_ALL_OPTIONS,
    Arrangement,
    Backbone,
    Encoded,
    Row,
    arrangement,
)
from dcmn_plugin.data.batching import by_passage

GPU_TOKENS_PER_PASS = 16384
# About a gigabyte in `tune/fast`, and more than its usual batch has.
CPU_TOKENS_KEPT = 2500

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
        return Encoded(vectors)


@dataclass
class Layers:
    """`run` takes and returns (rows, tokens, hidden).

    `run_lightly` is the same, but computes again for the gradients what `run` keeps for them. If given, it
    reads the rows past `CPU_TOKENS_KEPT`, so that a heavy batch needs little more memory than others.
    """

    below: Backbone
    run: Run
    tokens_per_pass: int | None
    run_lightly: Run | None = None

    def encode(self, rows: Sequence[Row]) -> Encoded:
        vectors = self.below.encode(rows).vectors
        # One row keeps a CPU busy, and there padding would only add work.
        max_tokens = self.tokens_per_pass or (1 if vectors[0].is_cpu else GPU_TOKENS_PER_PASS)
        tokens = 0
        for group in _of_like_length(rows, max_tokens):
            padded = pad_sequence([vectors[at] for at in group], batch_first=True)
            tokens += padded.shape[:2].numel()
            is_heavy = padded.is_cpu and tokens > CPU_TOKENS_KEPT
            run = self.run_lightly if self.run_lightly and is_heavy else self.run
            outputs = run(padded, arrangement([rows[at] for at in group], padded.device))
            for at, output in zip(group, outputs.to(padded.dtype), strict=True):
                vectors[at] = output[: len(rows[at])]
        return Encoded(vectors)


def _of_like_length(rows: Sequence[Row], max_tokens: int) -> Iterator[list[int]]:
    """The rows' indices, at most `max_tokens` to a group with padding. A longer row goes alone."""
    group: list[int] = []
    for at in sorted(range(len(rows)), key=lambda at: len(rows[at])):
        if group and (len(group) + 1) * len(rows[at]) > max_tokens:
            yield group
            group = []
        group.append(at)
    yield group


@dataclass
class SharedPassages:
    """Has `below` read a passage once, in one row with its questions. It sees `stand_in`, and not them."""

    below: Backbone
    stand_in: list[int]

    def encode(self, rows: Sequence[Row]) -> Encoded:
        groups = by_passage(rows, Row.opening, QUESTION_TOKENS_PER_ROW, lambda row: len(row.own()))
        joined, places = zip(*map(self._join, groups), strict=True)
        found = {
            row: vectors[indices]
            for of_group, vectors in zip(places, self.below.encode(joined).vectors, strict=True)
            for row, indices in of_group.items()
        }
        return Encoded([found[row] for row in rows])

    def _join(self, rows: list[Row]) -> tuple[Row, dict[Row, list[int]]]:
        """The one row, and where the tokens of each of `rows` lie in it."""
        joined, places = Row(), {}
        end = len(joined.add(rows[0].opening(), option=SEES_ALL_OPTIONS))
        joined.add(self.stand_in, option=0)  # its block hides it from the questions
        for number, row in enumerate(rows):
            own = row.own()
            added = joined.add([row.token_ids[at] for at in own], question=number)
            joined.positions[added.start :] = own
            joined.unseen += [(added, row.echoes)] if row.echoes else []
            moved = dict(zip(own, added, strict=True))
            places[row] = [moved.get(at, at) for at in range(len(row))]
        if marks := [row.marks[row.own()] for row in rows if row.marks is not None]:
            joined.marks = torch.nn.functional.pad(torch.cat(marks), (0, 0, end + len(self.stand_in), 0))
        return joined, places


@dataclass
class LowPrecision:
    """The same layers twice: `in_int8` while `weight` is on a CPU, and elsewhere `in_floats`."""

    in_int8: Backbone
    in_floats: Backbone
    weight: torch.Tensor

    def encode(self, rows: Sequence[Row]) -> Encoded:
        if self.weight.is_cpu:
            return self.in_int8.encode(rows)
        with half_precision(self.weight.device, allows_fp16=False):
            return self.in_floats.encode(rows)
