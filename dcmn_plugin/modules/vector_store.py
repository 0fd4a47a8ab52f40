"""Keeps a frozen encoder's output on disk, so that it reads each row once."""

import hashlib
import json
import os
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from dcmn_plugin.data.layouts import Row
from dcmn_plugin.modules.encoders import Encoder

# Settings that differ between two copies of an encoder without changing its output.
_INCIDENTAL_SETTINGS = ("dropout", "name_or_path", "architectures", "dtype")


class VectorStore:
    """A file for each row, named by a hash of the encoder's weights, its settings and the row itself.

    Any change of encoder, layout or data therefore asks for another file, and stale vectors are never read.
    """

    def __init__(self, folder: str | os.PathLike, encoder: Encoder) -> None:
        self.folder = Path(folder)
        self._encoder = encoder
        self._hashed_weights: list[tuple[int, int]] = []
        self._encoder_hash = ""

    def get(self, row: Row) -> Tensor | None:
        try:
            return load_file(self._path(row))["vectors"].clone()
        except (FileNotFoundError, SafetensorError):  # a killed run may leave half a file
            return None

    def put(self, row: Row, vectors: Tensor) -> None:
        path = self._path(row)
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}")
        save_file({"vectors": vectors.contiguous()}, partial)
        partial.replace(path)

    def _path(self, row: Row) -> Path:
        # torch counts in-place writes, so the weights are hashed again only after one.
        weights = [(weight.data_ptr(), weight._version) for weight in self._encoder.parameters()]
        if weights != self._hashed_weights:
            self._hashed_weights, self._encoder_hash = weights, _hash_encoder(self._encoder)
        row_hash = hashlib.sha256(json.dumps(vars(row)).encode()).hexdigest()
        return self.folder / self._encoder_hash / f"{row_hash}.safetensors"


def _hash_encoder(encoder: Encoder) -> str:
    settings = {
        key: value
        for key, value in encoder.config.to_dict().items()
        if not any(word in key for word in _INCIDENTAL_SETTINGS)
    }
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode())
    for weight in encoder.parameters():
        digest.update(weight.detach().cpu().flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()
