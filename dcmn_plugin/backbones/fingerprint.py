"""Names what a cache holds by the weights that made it."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import cached_assets_path
from torch import Tensor

# Settings that differ between two copies of an encoder without changing its output.
_INCIDENTAL_SETTINGS = ("dropout", "name_or_path", "architectures", "dtype", "transformers_version")
_HASH_LENGTH = 64


def cache_folder(name: str) -> Path:
    """Beside the downloaded models, so `HF_HOME` moves it too."""
    return cached_assets_path("dcmn_plugin", name)


class Fingerprint:
    """Calling it gives a hash of the encoder's settings and of its weights, apart from those of `trained`.

    `source` is the folder that the weights have just been loaded from, if any.
    """

    def __init__(self, encoder: Any, trained: torch.nn.Module, source: str | None = None) -> None:
        self.encoder, self._trained, self._source = encoder, trained, source
        self._as_loaded = self._state()
        self._latest: tuple[object, str] = (None, "")
        # Whether the weights are in training, so that nothing made from them is worth keeping.
        self.is_changing = False

    def forget(self) -> None:
        """For writes that torch does not count, such as those of a fused optimizer."""
        self._latest = None, ""

    def __call__(self) -> str:
        if (state := self._state()) != self._latest[0]:
            self._latest = (
                state,
                self._recalled() if self._source and state == self._as_loaded else self._hash(),
            )
        return self._latest[1]

    def _weights(self) -> list[Tensor]:
        trained = set(self._trained.parameters())
        return [weight for weight in self.encoder.parameters() if weight not in trained]

    def _state(self) -> object:
        """torch counts in-place writes, so the weights need hashing again only after one."""
        return [(weight.data_ptr(), weight._version) for weight in self._weights()]

    def _hash(self) -> str:
        config = self.encoder.config.to_dict()
        settings = {
            key: config[key] for key in config if not any(word in key for word in _INCIDENTAL_SETTINGS)
        }
        digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode())
        for weight in self._weights():
            digest.update(bytes_of(weight))
        return digest.hexdigest()

    def _recalled(self) -> str:
        """Hashing would bring every weight into memory, so the hash is kept for as long as the files are."""
        files = {path: path.stat() for path in sorted(Path(str(self._source)).resolve().iterdir())}
        stamps = [
            (str(path), each.st_size, each.st_mtime_ns, each.st_ctime_ns) for path, each in files.items()
        ]
        part = type(self.encoder).__name__, len(self._weights())
        note = cache_folder("hashes") / hashlib.sha256(repr([stamps, part]).encode()).hexdigest()
        with suppress(OSError):
            if len(known := note.read_text()) == _HASH_LENGTH:
                return known
        note.write_text(found := self._hash())
        return found


def bytes_of(values: Tensor) -> memoryview:
    return values.detach().cpu().flatten().view(torch.uint8).numpy().data
