import hashlib
import json
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

# Settings that differ between two copies of an encoder without changing its output.
_INCIDENTAL_SETTINGS = ("dropout", "name_or_path", "architectures", "dtype")


@dataclass
class Fingerprint:
    """Calling it gives a hash of the encoder's settings, its weights apart from `trained`, and `recipe`."""

    encoder: Any
    trained: torch.nn.Module
    recipe: object
    _latest: tuple[object, str] = (None, "")

    def __call__(self) -> str:
        trained = set(self.trained.parameters())
        weights = [weight for weight in self.encoder.parameters() if weight not in trained]
        # torch counts in-place writes, so the weights are hashed again only after one.
        state = [(weight.data_ptr(), weight._version) for weight in weights]
        if state != self._latest[0]:
            config = self.encoder.config.to_dict()
            settings = {key: config[key] for key in config if not any(w in key for w in _INCIDENTAL_SETTINGS)}
            digest = hashlib.sha256(json.dumps([settings, self.recipe], sort_keys=True).encode())
            for weight in weights:
                digest.update(bytes_of(weight))
            self._latest = state, digest.hexdigest()
        return self._latest[1]


def bytes_of(values: Tensor) -> memoryview:
    return values.detach().cpu().flatten().view(torch.uint8).numpy().data
