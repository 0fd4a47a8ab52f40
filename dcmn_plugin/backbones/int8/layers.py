"""Runs T5's frozen layers in int8.

The graphs take one sequence at a time and scale each token apart. A row's vectors are then the same to the
last bit whatever else is in the batch, which matters because rounding to 8 bits magnifies any difference.
"""

import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
from more_itertools import chunked, map_reduce
from torch import Tensor

from dcmn_plugin.backbones.cores import count_workers, side_by_side, usable_cores
from dcmn_plugin.backbones.encoders.t5 import T5Encoder
from dcmn_plugin.backbones.exports.exported import ExportedT5
from dcmn_plugin.backbones.fingerprint import Fingerprint
from dcmn_plugin.backbones.int8.converted import Converted
from dcmn_plugin.backbones.layers import Words
from dcmn_plugin.backbones.onnx_runtime import Session
from dcmn_plugin.backbones.rows import Backbone, Encoded, Row, arrangement

# The position bias grows with the square of a row's length, so rows longer than this are read in turn.
LONG_ROW = 1400
_reading_long_row = threading.Lock()


def _room_for(tokens: int) -> AbstractContextManager:
    return _reading_long_row if tokens > LONG_ROW else nullcontext()


def write_layers(encoder: T5Encoder, start: int, stop: int | None, remembers: bool, path: Path) -> None:
    from dcmn_plugin.backbones.int8.encoder_graph import write_encoder_graph  # onnx is slow to import

    write_encoder_graph(list(encoder.layers)[start:stop], encoder.config.dense_act_fn, remembers, path)


def _session(
    encoder: T5Encoder, start: int, stop: int | None, fingerprint: Fingerprint, remembers: bool
) -> Callable[[], Session]:
    if isinstance(encoder, ExportedT5):
        return partial(encoder.sessions, start, stop)
    write = partial(write_layers, encoder, start, stop, remembers)
    return Converted(f"{start}-{stop or 'last'}", fingerprint, write).session


class Int8Layers:
    """As `Layers`, for those from `start` to `stop`."""

    def __init__(
        self, encoder: T5Encoder, fingerprint: Fingerprint, below: Backbone, start: int, stop: int | None
    ) -> None:
        self._encoder, self._below, self._ending = encoder, below, encoder.ending if stop is None else ()
        self._session = _session(encoder, start, stop, fingerprint, remembers=False)

    def encode(self, rows: Sequence[Row]) -> Encoded:
        session, vectors = self._session(), self._below.encode(rows).vectors

        def read(at: int) -> Tensor:
            with _room_for(len(rows[at])):
                (hidden,) = session(vectors[at][None], *self._biases(rows[at]))
            for module in self._ending:
                hidden = module(hidden)
            return hidden[0]

        return Encoded(side_by_side(read, range(len(rows))))

    def _biases(self, row: Row) -> tuple[Tensor, ...]:
        placed = arrangement([row], torch.device("cpu"))
        bias = self._encoder.position_bias(placed.positions[0], placed.positions[0])
        if not placed.visible.all():
            bias.masked_fill_(~placed.visible[0], torch.finfo(bias.dtype).min)
        return bias.split(1, dim=1)


@dataclass
class Int8SharedPassages:
    """As `SharedPassages` over the lowest `depth` layers, by keeping the passage's keys and values."""

    encoder: T5Encoder
    depth: int
    fingerprint: Fingerprint
    stand_in: list[int]

    def __post_init__(self) -> None:
        self._session = _session(self.encoder, 0, self.depth, self.fingerprint, remembers=True)

    def encode(self, rows: Sequence[Row]) -> Encoded:
        session, config = self._session(), self.encoder.config
        words = Words(self.encoder.word_embeddings).encode(rows).vectors
        nothing_earlier = [torch.zeros(1, 0, config.num_heads * config.d_kv)] * 2 * self.depth

        def read_passage(opening: tuple[int, ...]) -> list[Tensor]:
            """Its vectors, and then its keys and values."""
            alone = self.encoder.word_embeddings(torch.tensor([[*opening, *self.stand_in]]))
            positions = torch.arange(alone.size(1))
            with _room_for(len(opening)):
                biases = self.encoder.position_bias(positions, positions).split(1, dim=1)
                read = session(alone, *biases, *nothing_earlier)
            return [each[:, : len(opening)] for each in read]

        def read_question(passages: dict[tuple[int, ...], list[Tensor]], at: int) -> None:
            passage, *earlier = passages[rows[at].opening()]
            own = torch.tensor(rows[at].own())
            bias = self.encoder.position_bias(own, torch.cat([torch.arange(passage.size(1)), own]))
            bias[..., rows[at].echoes] = torch.finfo(bias.dtype).min
            read = session(words[at][None, own], *bias.split(1, dim=1), *earlier)[0]
            words[at] = torch.cat([passage[0], words[at][passage.size(1) :]]).index_copy_(0, own, read[0])

        asked = map_reduce(range(len(rows)), lambda at: rows[at].opening())
        # Keys and values are large, so a worker holds those of one passage at a time.
        for some in chunked(asked, count_workers(usable_cores())):
            passages = dict(zip(some, side_by_side(read_passage, some), strict=True))
            side_by_side(partial(read_question, passages), [at for opening in some for at in asked[opening]])
            del passages
        return Encoded(words)
