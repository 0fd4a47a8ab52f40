"""Writes an encoder as the ONNX graphs that `ExportedEncoder` runs."""

import copy
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager
from itertools import pairwise
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import Module

from dcmn_plugin.backbones.encoders.encoder import Arrangement, Encoder
from dcmn_plugin.backbones.exports.exported import EXPORT_KEY, FORMAT_VERSION, INPUTS
from dcmn_plugin.backbones.exports.fused_attention import fused_attention
from dcmn_plugin.storage.checksums import file_hash

_HASHED = (".onnx", "tokenizer.json")


def export_encoder(encoder: Encoder, folder: Path, int8: bool, shared_layers: int = 0) -> None:
    """Write the graphs, and a config.json that makes `load_encoder` run them."""
    graphs = []
    for start, stop in pairwise([0, shared_layers, None] if shared_layers else [0, None]):
        path = folder.absolute() / ("model.onnx" if stop is None else "shared_layers.onnx")
        _write_graph(_Layers(encoder, start or 0, stop), path, int8)
        # It also keeps a vector store from mistaking one export for another.
        digest = file_hash(f"{path}.data")
        graphs.append({"file": path.name, "start": start, "stop": stop, "weights_sha256": digest})
    export = {
        "format_version": FORMAT_VERSION,
        "int8": int8,
        "window": encoder.window,
        "layers": encoder.depth,
        "word_embeddings": list(encoder.word_embeddings.weight.shape),
        "graphs": graphs,
        "sha256": {
            path.name: file_hash(path) for path in sorted(folder.iterdir()) if path.name.endswith(_HASHED)
        },
    }
    config = copy.deepcopy(encoder.config)
    config.update({EXPORT_KEY: export})
    config.save_pretrained(folder)


class _Layers(Module):
    def __init__(self, encoder: Encoder, start: int, stop: int | None) -> None:
        super().__init__()
        self.encoder, self.start, self.stop = encoder, start, stop

    def forward(self, inputs: Tensor, positions: Tensor, segments: Tensor, visible: Tensor) -> Tensor:
        return self.encoder(inputs, Arrangement(positions, segments, visible), self.start, self.stop)


def _write_graph(layers: _Layers, path: Path, int8: bool) -> None:
    import onnx

    # onnx refuses to write weights whose name is taken in the working folder, wherever they are to go.
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch, chdir(scratch):
        traced = Path(scratch, path.name)
        if int8:
            with _scaled_by_token(layers.encoder), fused_attention(layers.encoder.config):
                _trace(layers, traced)
            _quantise(traced, path)
        else:
            _trace(layers, traced)
            # Weights go beside the graph, because one ONNX file holds at most 2 GB.
            onnx.save(onnx.load(traced), path, save_as_external_data=True, location=f"{path.name}.data")


@contextmanager
def _scaled_by_token(encoder: Encoder) -> Iterator[None]:
    """ONNX Runtime gives all of an input one scale, so one token's outliers would round the rest to zero."""
    scales: list[Tensor] = []

    def shrink(module: Module, inputs: tuple[Tensor]) -> Tensor:
        scales.append(inputs[0].abs().amax(dim=-1, keepdim=True) + 1e-9)
        return inputs[0] / scales[-1]

    with ExitStack() as hooks:
        for name, module in encoder.named_modules():
            if name.rpartition(".")[2] in encoder.inputs_with_outliers:
                hooks.enter_context(module.register_forward_pre_hook(shrink))
                hooks.enter_context(
                    module.register_forward_hook(lambda _, inputs, output: output * scales.pop())
                )
        yield


def _trace(layers: _Layers, path: Path) -> None:
    rows, tokens = 2, 5
    encoder = layers.encoder
    width = encoder.config.hidden_size if layers.start else encoder.word_embeddings.embedding_dim
    # Positions that repeat, as in most layouts, so that the trace takes no short cut for rising ones.
    positions = (torch.arange(tokens) % 3).repeat(rows, 1)
    visible = torch.ones(rows, tokens, tokens, dtype=torch.bool)
    axes = {name: {0: "rows", 1: "tokens"} for name in (*INPUTS, "vectors")}
    axes["visible"][2] = "tokens"
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            layers.eval(),
            (torch.zeros(rows, tokens, width), positions, torch.zeros_like(positions), visible),
            str(path),
            input_names=list(INPUTS),
            output_names=["vectors"],
            dynamic_axes=axes,
            opset_version=20,
            dynamo=False,  # tracing takes seconds
        )


def _quantise(source: Path, target: Path) -> None:
    from onnxruntime.quantization import quantize_dynamic

    quantize_dynamic(
        source,
        target,
        op_types_to_quantize=["MatMul"],
        per_channel=True,
        # Processors without VNNI add products in 16 bits, which weights of the full 8 can overflow.
        reduce_range=True,
        use_external_data_format=True,
    )
