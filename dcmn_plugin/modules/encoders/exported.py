"""An encoder as an ONNX graph: writing one, and running one with ONNX Runtime."""

import copy
import hashlib
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

import torch
from allennlp.common.checks import ConfigurationError
from torch import Tensor
from torch.nn import Module
from transformers import PreTrainedConfig

from dcmn_plugin.modules.encoders.encoder import Arrangement, Encoder

# The key in an exported encoder's config.json, and the version of what it describes.
EXPORT_KEY = "dcmn_export"
FORMAT_VERSION = 1
GRAPH_FILE = "model.onnx"
INPUTS = ("words", "positions", "segments", "visible")


class ExportedEncoder(Encoder):
    """Only the word embeddings stay in torch, where marks can be added to them."""

    def __init__(self, config: PreTrainedConfig, folder: str) -> None:
        import onnxruntime  # slow to import, and only exports need it

        Module.__init__(self)
        self._config, self._export = config, getattr(config, EXPORT_KEY)
        if self._export["format_version"] > FORMAT_VERSION:
            raise ConfigurationError(
                f"this export has format {self._export['format_version']}, and this release reads up to "
                f"{FORMAT_VERSION}; upgrade dcmn-plugin"
            )
        self.words = torch.nn.Embedding.from_pretrained(torch.empty(self._export["word_embeddings"]))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        # Threads that wait by spinning would take the cores from the head, which runs in torch.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(
            Path(folder, GRAPH_FILE), options, ["CPUExecutionProvider"]
        )

    @property
    def config(self) -> PreTrainedConfig:
        return self._config

    @property
    def window(self) -> int:
        return self._export["window"]

    @property
    def word_embeddings(self) -> torch.nn.Embedding:
        return self.words

    @property
    def layers(self) -> Sequence[Module]:
        return (self,)

    def forward(
        self, vectors: Tensor, arrangement: Arrangement, start: int = 0, stop: int | None = None
    ) -> Tensor:
        given = dict(zip(INPUTS, (vectors, *vars(arrangement).values()), strict=True))
        # A graph lacks the inputs that its family ignores.
        inputs = {each.name: given[each.name].numpy(force=True) for each in self._session.get_inputs()}
        return torch.from_numpy(self._session.run(None, inputs)[0]).to(vectors.device)


def export_encoder(encoder: Encoder, folder: Path, int8: bool) -> None:
    """Write the graph, and a config.json that makes `load_encoder` run it."""
    import onnx

    graph_path = folder / GRAPH_FILE
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        traced = Path(scratch, GRAPH_FILE)
        _trace(encoder, traced)
        if int8:
            _quantise(traced, graph_path, encoder.float_weights)
        else:
            # Weights go beside the graph, because one ONNX file holds at most 2 GB.
            onnx.save(
                onnx.load(traced), graph_path, save_as_external_data=True, location=f"{GRAPH_FILE}.data"
            )
    with open(f"{graph_path}.data", "rb") as weights:
        digest = hashlib.file_digest(weights, "sha256").hexdigest()
    config = copy.deepcopy(encoder.config)
    export = {
        "format_version": FORMAT_VERSION,
        "int8": int8,
        "window": encoder.window,
        "word_embeddings": list(encoder.word_embeddings.weight.shape),
        "weights_sha256": digest,  # keeps a vector store from mistaking one export for another
    }
    config.update({EXPORT_KEY: export})
    config.save_pretrained(folder)


class _Flattened(Module):
    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, words: Tensor, positions: Tensor, segments: Tensor, visible: Tensor) -> Tensor:
        return self.encoder(words, Arrangement(positions, segments, visible))


def _trace(encoder: Encoder, path: Path) -> None:
    rows, tokens = 2, 5
    # Positions that start again, as a block layout's do, so that the trace takes no short cut for plain ones.
    positions = (torch.arange(tokens) % 3).repeat(rows, 1)
    words = torch.zeros(rows, tokens, encoder.word_embeddings.embedding_dim)
    example = (
        words,
        positions,
        torch.zeros_like(positions),
        torch.ones(rows, tokens, tokens, dtype=torch.bool),
    )
    axes = {name: {0: "rows", 1: "tokens"} for name in (*INPUTS, "vectors")}
    axes["visible"][2] = "tokens"
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            _Flattened(encoder).eval(),
            example,
            str(path),
            input_names=list(INPUTS),
            output_names=["vectors"],
            dynamic_axes=axes,
            opset_version=20,
            dynamo=False,  # tracing takes seconds, and keeps the module names that `_quantise` goes by
        )


def _quantise(source: Path, target: Path, float_weights: Sequence[str]) -> None:
    import onnx
    from onnxruntime.quantization import quantize_dynamic

    nodes = [node.name for node in onnx.load(source, load_external_data=False).graph.node]
    quantize_dynamic(
        source,
        target,
        op_types_to_quantize=["MatMul"],
        nodes_to_exclude=[node for node in nodes if any(f"/{name}/" in node for name in float_weights)],
        per_channel=True,
        # Processors without VNNI add products in 16 bits, which weights of the full 8 can overflow.
        reduce_range=True,
        use_external_data_format=True,
    )
