"""Keeps the output of an encoder's frozen layers on disk, so that they read each row once."""

import hashlib
import json
import logging
import os
import threading
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from dcmn_plugin.backbones.fingerprint import Fingerprint, bytes_of
from dcmn_plugin.backbones.rows import Backbone, Encoded, Row

logger = logging.getLogger(__name__)

VECTOR_STORE_VARIABLE = "DCMN_VECTOR_STORE"


@dataclass
class Stored:
    """A file for each row, named by hashes of all that went into it, so that stale vectors are never read.

    Vectors are rounded to `dtype` with or without a `folder`, so that a store never changes a result.
    """

    below: Backbone
    fingerprint: Fingerprint
    recipe: str
    dtype: torch.dtype
    folder: str | os.PathLike | None
    _is_writable = True

    def encode(self, rows: Sequence[Row]) -> Encoded:
        device = self.fingerprint.encoder.word_embeddings.weight.device
        folder = (
            Path(self.folder, f"{self.fingerprint()}-{self.recipe}-{device.type}") if self.folder else None
        )
        paths = {row: folder / f"{_hash(row)}.safetensors" for row in rows} if folder else {}
        found = {row: stored for row, path in paths.items() if (stored := _read(path)) is not None}
        if unread := [row for row in rows if row not in found]:
            with torch.autocast(device.type, enabled=False):  # nor may the trainer's `use_amp` change one
                encoded = self.below.encode(unread)
            for row, vectors in zip(unread, encoded.vectors, strict=True):
                found[row] = vectors.to(self.dtype).contiguous()
                if paths and self._is_writable:
                    self._store(found[row], paths[row])
        return Encoded([found[row].to(device, torch.float32) for row in rows])

    def _store(self, vectors: Tensor, path: Path) -> None:
        partial = path.with_suffix(f".{threading.get_native_id()}")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(save({"vectors": vectors, "checksum": _checksum(vectors)}))
            partial.replace(path)
        except OSError as error:  # a store only saves time, so the run goes on
            logger.warning("No more vectors are stored in %s: %s", self.folder, error.strerror)
            self._is_writable = False
            with suppress(OSError):
                partial.unlink()


def _hash(row: Row) -> str:
    content = json.dumps(vars(replace(row, marks=None)), default=repr).encode()
    return hashlib.sha256(content + (b"" if row.marks is None else bytes_of(row.marks))).hexdigest()


def _read(path: Path) -> Tensor | None:
    """None for a file that is missing or damaged."""
    try:
        tensors = load(path.read_bytes())
        return tensors["vectors"] if tensors["checksum"].equal(_checksum(tensors["vectors"])) else None
    except (OSError, SafetensorError, KeyError):
        return None


def _checksum(vectors: Tensor) -> Tensor:
    return torch.tensor([zlib.crc32(bytes_of(vectors))])
