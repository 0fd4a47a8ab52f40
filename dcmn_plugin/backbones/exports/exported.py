"""An encoder as ONNX graphs, run with ONNX Runtime."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from allennlp.common.checks import ConfigurationError
from torch import Tensor
from torch.nn import Module, ModuleList
from transformers import PreTrainedConfig
from transformers.initialization import no_init_weights

from dcmn_plugin.backbones.cores import threads_of_a_session, usable_cores
from dcmn_plugin.backbones.encoders.t5 import T5Encoder
from dcmn_plugin.backbones.onnx_runtime import Session
from dcmn_plugin.backbones.rows import Arrangement
from dcmn_plugin.storage.checksums import damaged, file_hash

# The key in an exported encoder's config.json, and the version of what it describes.
EXPORT_KEY = "dcmn_export"
FORMAT_VERSION = 2
INPUTS = ("inputs", "positions", "segments", "visible")


def load_export(config: PreTrainedConfig, folder: str) -> "ExportedEncoder | ExportedT5":
    export = getattr(config, EXPORT_KEY)
    if export["format_version"] > FORMAT_VERSION:
        raise ConfigurationError(
            f"this export has format {export['format_version']}, and this release reads up to "
            f"{FORMAT_VERSION}; upgrade dcmn-plugin"
        )
    hashes = {
        f"{each['file']}.data": each["weights_sha256"]
        for each in export["graphs"]
        if "weights_sha256" in each
    }
    for name, expected in (hashes | export.get("sha256", {})).items():
        if file_hash(Path(folder, name)) != expected:
            raise damaged(Path(folder, name))
    return (ExportedT5 if export.get("by_row") else ExportedEncoder)(config, folder)


class ExportedT5(T5Encoder):
    """An int8 export of T5. Its matrices are in the graphs that `Int8Layers` run, and the rest is here."""

    def __init__(self, config: PreTrainedConfig, folder: str) -> None:
        with no_init_weights():
            super().__init__(config, None)
        for module in list(self.modules()):
            for name, _ in [each for each in module.named_children() if isinstance(each[1], torch.nn.Linear)]:
                delattr(module, name)
        self.sessions = _sessions(getattr(config, EXPORT_KEY), folder, threads_of_a_session())

    def split(self, top_layers: int | None) -> tuple[ModuleList, int]:
        return ModuleList(), self.depth


class ExportedEncoder(Module):
    """Runs `export_encoder`'s graphs. The word embeddings stay in torch, to take a row's marks."""

    def __init__(self, config: PreTrainedConfig, folder: str) -> None:
        super().__init__()
        self.config, self._export = config, getattr(config, EXPORT_KEY)
        self.words = torch.nn.Embedding.from_pretrained(torch.empty(self._export["word_embeddings"]))
        self.window, self.depth = self._export["window"], self._export["layers"]
        self._sessions = _sessions(self._export, folder, usable_cores())

    @property
    def word_embeddings(self) -> torch.nn.Embedding:
        return self.words

    def split(self, top_layers: int | None) -> tuple[ModuleList, int]:
        """As `Encoder.split`, except that a graph cannot be divided."""
        return (ModuleList(), self.depth) if top_layers == 0 else (ModuleList([self]), 0)

    def forward(
        self, vectors: Tensor, arrangement: Arrangement, start: int = 0, stop: int | None = None
    ) -> Tensor:
        session = self._sessions(start, stop)
        given = dict(zip(INPUTS, (vectors, *vars(arrangement).values()), strict=True))
        # A graph lacks the inputs that its family ignores.
        return session(*(given[name] for name in session.input_names))[0].to(vectors.device)


def _sessions(export: dict[str, Any], folder: str, threads: int) -> Callable[[int, int | None], Session]:
    opened = {
        (each["start"], each["stop"]): _open(Path(folder, each["file"]), threads) for each in export["graphs"]
    }

    def session(start: int, stop: int | None) -> Session:
        if (start, stop) not in opened:
            raise ConfigurationError("an export cannot change its shared_layers; export the model again")
        return opened[start, stop]

    return session


def _open(graph: Path, threads: int) -> Session:
    """The first exports have no hash of their graphs, so only opening one shows its damage."""
    from onnxruntime.capi import onnxruntime_pybind11_state as errors

    try:
        return Session(graph, threads)
    except (errors.InvalidProtobuf, errors.InvalidGraph, errors.InvalidArgument, errors.Fail) as error:
        raise ConfigurationError(f"{graph} is damaged, or cannot be opened: {error}") from None
