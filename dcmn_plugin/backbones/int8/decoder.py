from pathlib import Path

import torch
from more_itertools import chunked, flatten, padded
from torch import Tensor

from dcmn_plugin.backbones.cores import side_by_side
from dcmn_plugin.backbones.fingerprint import Fingerprint
from dcmn_plugin.backbones.int8.converted import Converted
from dcmn_plugin.backbones.readout import T5Decoder

# The step mostly reads weights, so this many rows share one. Integer sums keep them from moving each other.
ROWS = 4


class Int8Decoder:
    """Takes the decoder's place on a CPU."""

    def __init__(self, decoder: T5Decoder, source: str | None) -> None:
        self._decoder = decoder
        self._converted = Converted("decoder", Fingerprint(decoder, torch.nn.Module(), source), self._write)

    def _write(self, path: Path) -> None:
        from dcmn_plugin.backbones.int8.decoder_graph import write_decoder_graph  # onnx is slow to import

        write_decoder_graph(self._decoder.layers, self._decoder.config.dense_act_fn, ROWS, path)

    def __call__(self, vectors: list[Tensor]) -> Tensor:
        decoder = self._decoder
        if not decoder.start.is_cpu:
            return decoder(vectors)
        session, start = self._converted.session(), decoder.start.expand(ROWS, 1, -1).contiguous()

        def step(rows: list[Tensor]) -> Tensor:
            return session(start, *(row[None] for row in padded(rows, start[0], ROWS)))[0][: len(rows), 0]

        hidden = flatten(side_by_side(step, list(chunked(vectors, ROWS))))
        return torch.stack([decoder.letters @ decoder.norm(each) for each in hidden])
