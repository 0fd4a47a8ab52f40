"""An encoder as ONNX graphs, run with ONNX Runtime."""

from pathlib import Path

import torch
from allennlp.common.checks import ConfigurationError
from torch import Tensor
from torch.nn import Module, ModuleList
from transformers import PreTrainedConfig

from dcmn_plugin.backbones.cores import usable_cores
from dcmn_plugin.backbones.onnx_runtime import Session
from dcmn_plugin.backbones.rows import Arrangement
from dcmn_plugin.storage.checksums import damaged, file_hash

# The key in an exported encoder's config.json, and the version of what it describes.
EXPORT_KEY = "dcmn_export"
FORMAT_VERSION = 1
INPUTS = ("inputs", "positions", "segments", "visible")


class ExportedEncoder(Module):
    """Runs `export_encoder`'s graphs. The word embeddings stay in torch, to take a row's marks."""

    def __init__(self, config: PreTrainedConfig, folder: str) -> None:
        super().__init__()
        self.config, self._export = config, getattr(config, EXPORT_KEY)
        if self._export["format_version"] > FORMAT_VERSION:
            raise ConfigurationError(
                f"this export has format {self._export['format_version']}, and this release reads up to "
                f"{FORMAT_VERSION}; upgrade dcmn-plugin"
            )
        hashes = {f"{graph['file']}.data": graph["weights_sha256"] for graph in self._export["graphs"]}
        for name, expected in (hashes | self._export.get("sha256", {})).items():
            if file_hash(Path(folder, name)) != expected:
                raise damaged(Path(folder, name))
        self.words = torch.nn.Embedding.from_pretrained(torch.empty(self._export["word_embeddings"]))
        self.window, self.depth = self._export["window"], self._export["layers"]
        self._sessions = {
            (graph["start"], graph["stop"]): _open(Path(folder, graph["file"]))
            for graph in self._export["graphs"]
        }

    @property
    def word_embeddings(self) -> torch.nn.Embedding:
        return self.words

    def split(self, top_layers: int | None) -> tuple[ModuleList, int]:
        """As `Encoder.split`, except that a graph cannot be divided."""
        return (ModuleList(), self.depth) if top_layers == 0 else (ModuleList([self]), 0)

    def forward(
        self, vectors: Tensor, arrangement: Arrangement, start: int = 0, stop: int | None = None
    ) -> Tensor:
        session = self._sessions.get((start, stop))
        if session is None:
            raise ConfigurationError("an export cannot change its shared_layers; export the model again")
        given = dict(zip(INPUTS, (vectors, *vars(arrangement).values()), strict=True))
        # A graph lacks the inputs that its family ignores.
        return session(*(given[name] for name in session.input_names))[0].to(vectors.device)


def _open(graph: Path) -> Session:
    """The first exports have no hash of their graphs, so only opening one shows its damage."""
    from onnxruntime.capi import onnxruntime_pybind11_state as errors

    try:
        return Session(graph, usable_cores())
    except (errors.InvalidProtobuf, errors.InvalidGraph, errors.InvalidArgument, errors.Fail) as error:
        raise ConfigurationError(f"{graph} is damaged, or cannot be opened: {error}") from None
