"""Keeps the output of an encoder's frozen layers on disk, so that they read each row once."""

import hashlib
import json
import os
import threading
from collections.abc import Sequence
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
    """A file for each row, named by a hash of the frozen weights, the encoder's settings and the row itself.

    Any change of encoder, layout or data therefore asks for another file, and stale vectors are never read.
    """

    def __init__(self, folder: str | os.PathLike, encoder: Encoder, frozen_weights: list[str]) -> None:
        self.folder = Path(folder)
        self._frozen_weights = set(frozen_weights)
        self._encoder = encoder
        self._hashed_weights: list[tuple[int, int]] = []
        self._encoder_hash = ""

    def get(self, row: Row, marks: Tensor | None) -> Tensor | None:
        try:
            return load_file(self._path(row, marks))["vectors"].clone()
        except (FileNotFoundError, SafetensorError):  # a killed run may leave half a file
            return None

    def put(self, row: Row, marks: Tensor | None, vectors: Tensor) -> None:
        path = self._path(row, marks)
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{threading.get_native_id()}")
        save_file({"vectors": vectors.contiguous()}, partial)
        partial.replace(path)

    def _path(self, row: Row, marks: Tensor | None) -> Path:
        frozen = [weight for name, weight in self._encoder.named_parameters() if name in self._frozen_weights]
        # torch counts in-place writes, so the weights are hashed again only after one.
        weights = [(weight.data_ptr(), weight._version) for weight in frozen]
        if weights != self._hashed_weights:
            self._encoder_hash, self._hashed_weights = _hash_encoder(self._encoder, frozen), weights
        content = vars(row) | {"shared": row.shared and row.shared.layers}
        row_hash = hashlib.sha256(json.dumps(content).encode())
        if row.shared and row.shared.choice:
            row_hash.update(repr(row.shared.choice).encode())
        if marks is not None:
            row_hash.update(_bytes_of(marks))
        return self.folder / self._encoder_hash / f"{row_hash.hexdigest()}.safetensors"


def _hash_encoder(encoder: Encoder, weights: Sequence[Tensor]) -> str:
    settings = {
        key: value
        for key, value in encoder.config.to_dict().items()
        if not any(word in key for word in _INCIDENTAL_SETTINGS)
    }
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode())
    for weight in weights:
        digest.update(_bytes_of(weight))
    return digest.hexdigest()


def _bytes_of(values: Tensor) -> memoryview:
    return values.detach().cpu().flatten().view(torch.uint8).numpy().data
