"""Runs T5's frozen layers in int8.

The graphs take one sequence at a time and scale each token apart. A row's vectors are then the same to the
last bit whatever else is in the batch, which matters because rounding to 8 bits magnifies any difference.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from more_itertools import map_reduce
from torch import Tensor

from dcmn_plugin.backbones.backbone import Encoded
from dcmn_plugin.backbones.encoders.t5 import T5Encoder
from dcmn_plugin.backbones.fingerprint import Fingerprint
from dcmn_plugin.backbones.int8.converted import Converted
from dcmn_plugin.backbones.layers import Words
from dcmn_plugin.backbones.rows import Arrangement, Row


def _converted(
    encoder: T5Encoder, start: int, stop: int | None, fingerprint: Fingerprint, remembers: bool
) -> Converted:
    def write(path: Path) -> None:
        from dcmn_plugin.backbones.int8.encoder_graph import write_encoder_graph  # onnx is slow to import

        write_encoder_graph(list(encoder.layers)[start:stop], encoder.config.dense_act_fn, remembers, path)

    return Converted(f"{start}-{stop or 'last'}", fingerprint, write)


class Int8Layers:
    """Takes the place of `Encoder.forward` for the layers from `start` to `stop`."""

    def __init__(self, encoder: T5Encoder, start: int, stop: int | None, fingerprint: Fingerprint) -> None:
        self._encoder, self._ending = encoder, encoder.ending if stop is None else ()
        self._converted = _converted(encoder, start, stop, fingerprint, remembers=False)

    def __call__(self, vectors: Tensor, arrangement: Arrangement) -> Tensor:
        session, outputs = self._converted.session(), []
        for row, positions, visible in zip(vectors, arrangement.positions, arrangement.visible, strict=True):
            bias = self._encoder.position_bias(positions, positions)
            bias = bias if visible.all() else bias.masked_fill(~visible, torch.finfo(bias.dtype).min)
            outputs += session(row[None], bias)
        hidden = torch.cat(outputs)
        for module in self._ending:
            hidden = module(hidden)
        return hidden


@dataclass
class Int8SharedPassages:
    """As `SharedPassages` over the lowest `depth` layers, by keeping the passage's keys and values."""

    encoder: T5Encoder
    depth: int
    fingerprint: Fingerprint
    separator: list[int]

    def __post_init__(self) -> None:
        self._converted = _converted(self.encoder, 0, self.depth, self.fingerprint, remembers=True)

    def encode(self, rows: Sequence[Row]) -> Encoded:
        session, config, bias = self._converted.session(), self.encoder.config, self.encoder.position_bias
        words, kept, _ = Words(self.encoder.word_embeddings).encode(rows)
        nothing_earlier = [torch.zeros(1, 0, config.num_heads * config.d_kv)] * 2 * self.depth
        for opening, same in map_reduce(range(len(rows)), lambda at: rows[at].opening()).items():
            alone = self.encoder.word_embeddings(torch.tensor([[*opening, *self.separator]]))
            end, positions = len(opening), torch.arange(alone.size(1))
            read = session(alone, bias(positions, positions), *nothing_earlier)
            passage, *earlier = (each[:, :end] for each in read)
            for at in same:
                positions = torch.arange(len(rows[at]))
                own = session(words[at][None, end:], bias(positions[end:], positions), *earlier)[0]
                words[at] = torch.cat([passage[0], own[0]])
        return Encoded(words, kept)
