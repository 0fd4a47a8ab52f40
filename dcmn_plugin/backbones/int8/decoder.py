from pathlib import Path

import torch
from torch import Tensor

from dcmn_plugin.backbones.cores import side_by_side
from dcmn_plugin.backbones.fingerprint import Fingerprint
from dcmn_plugin.backbones.int8.converted import Converted
from dcmn_plugin.backbones.readout import T5Decoder


class Int8Decoder:
    """Takes the decoder's place on a CPU. Its one step mostly reads weights, so fewer bytes help."""

    def __init__(self, decoder: T5Decoder, source: str | None) -> None:
        self._decoder = decoder
        self._converted = Converted("decoder", Fingerprint(decoder, torch.nn.Module(), source), self._write)

    def _write(self, path: Path) -> None:
        from dcmn_plugin.backbones.int8.decoder_graph import write_decoder_graph  # onnx is slow to import

        write_decoder_graph(self._decoder.layers, self._decoder.config.dense_act_fn, path)

    def __call__(self, vectors: list[Tensor]) -> Tensor:
        decoder = self._decoder
        if not decoder.start.is_cpu:
            return decoder(vectors)
        # One row at a time, as in the encoder, so that the batch cannot move a score.
        session, start = self._converted.session(), decoder.start[None, None]
        hidden = side_by_side(lambda row: session(start, row[None])[0].flatten(), vectors)
        return torch.stack([decoder.letters @ decoder.norm(each) for each in hidden])
