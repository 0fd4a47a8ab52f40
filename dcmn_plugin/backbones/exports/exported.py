"""An encoder as ONNX graphs, run with ONNX Runtime."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from allennlp.common.checks import ConfigurationError
from torch import Tensor
from torch.nn import Module, ModuleList
from transformers import PreTrainedConfig

from dcmn_plugin.backbones.rows import Arrangement

# The key in an exported encoder's config.json, and the version of what it describes.
EXPORT_KEY = "dcmn_export"
FORMAT_VERSION = 1
INPUTS = ("inputs", "positions", "segments", "visible")


class ExportedEncoder(Module):
    """Runs `export_encoder`'s graphs. The word embeddings stay in torch, to take a row's marks."""

    def __init__(self, config: PreTrainedConfig, folder: str) -> None:
        import onnxruntime  # slow to import, and only exports need it

        super().__init__()
        self.config, self._export = config, getattr(config, EXPORT_KEY)
        if self._export["format_version"] > FORMAT_VERSION:
            raise ConfigurationError(
                f"this export has format {self._export['format_version']}, and this release reads up to "
                f"{FORMAT_VERSION}; upgrade dcmn-plugin"
            )
        self.words = torch.nn.Embedding.from_pretrained(torch.empty(self._export["word_embeddings"]))
        self.window, self.depth = self._export["window"], self._export["layers"]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        # Threads that wait by spinning would take the cores from the head, and from a second batch.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.add_session_config_entry("session.set_denormal_as_zero", "1")
        with _flushing_denormals():  # or that setting would stay on this thread
            self._sessions = {
                (graph["start"], graph["stop"]): onnxruntime.InferenceSession(
                    Path(folder, graph["file"]),
                    options,
                    ["CPUExecutionProvider"],
                    # On a CPU the fused kernel is slower than the two that it replaces.
                    disabled_optimizers=["SkipLayerNormFusion"],
                )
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
        inputs = {each.name: given[each.name].numpy(force=True) for each in session.get_inputs()}
        with _flushing_denormals():
            return torch.from_numpy(session.run(None, inputs)[0]).to(vectors.device)


@contextmanager
def _flushing_denormals() -> Iterator[None]:
    """A softmax turns hidden scores into numbers so tiny that Intel's processors take a slow path."""
    before = sys.float_info.min / 2 == 0
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(before)
