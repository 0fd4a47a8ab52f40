"""Writes an encoder as ONNX graphs. In int8, attention is ONNX Runtime's own operator, which is faster."""

import copy
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module
from transformers import AttentionInterface, PreTrainedConfig

from dcmn_plugin.backbones.encoders.encoder import Arrangement, Encoder
from dcmn_plugin.backbones.encoders.t5 import T5Encoder
from dcmn_plugin.backbones.exports.exported import EXPORT_KEY, FORMAT_VERSION, INPUTS
from dcmn_plugin.backbones.int8.layers import write_layers
from dcmn_plugin.storage.checksums import file_hash

_NAME = "onnx_runtime"


@contextmanager
def fused_attention(config: PreTrainedConfig) -> Iterator[None]:
    """For tracing only. DeBERTa and XLNet have attention of their own, and keep it."""
    AttentionInterface.register(_NAME, _attend)
    before, config._attn_implementation = config._attn_implementation, _NAME
    try:
        yield
    finally:
        config._attn_implementation = before


def _attend(
    module: torch.nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor,
    scaling: float,
    **unused: Any,
) -> tuple[Tensor, None]:
    """(rows, heads, tokens, size) → (rows, tokens, hidden)."""
    settings = int(query.size(1)), scaling
    query, key, value = (each.transpose(1, 2).flatten(2) for each in (query, key, value))
    # The operator is twice as fast with no mask, and a passage needs none once its keys are cut out.
    queries, keys = _opening(mask[:, 0] == 0)
    opening = _MultiHeadAttention.apply(
        *settings, query[:, : queries.clamp(min=1)], key[:, :keys], value[:, :keys]
    )
    rest = _MultiHeadAttention.apply(*settings, query[:, queries:], key, value, mask[:, :, queries:])
    return torch.cat([opening[:, :queries], rest], dim=1), None


def _opening(visible: Tensor) -> tuple[Tensor, Tensor]:
    """In every row, the first `queries` tokens see just the first `keys`. At least one token is left over."""
    keys, places = visible[0, 0].sum(), torch.arange(visible.size(1))
    differs = (visible ^ (places < keys)).float().amax(dim=(0, 2)) > 0
    return torch.where(differs, places, places[-1]).min(), keys


class _MultiHeadAttention(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, heads: int, scale: float, query: Tensor, *others: Tensor) -> Tensor:
        return query.clone()  # a trace needs only the shape

    @staticmethod
    def symbolic(graph: Any, heads: int, scale: float, query: Any, key: Any, value: Any, *bias: Any) -> Any:
        skipped = [torch.onnx.symbolic_opset9.unused(graph)] * 2 * len(bias)
        inputs = query, key, value, *skipped, *bias
        node = graph.op("com.microsoft::MultiHeadAttention", *inputs, num_heads_i=heads, scale_f=scale)
        return node.setType(query.type())


_HASHED = (".onnx", ".data", "tokenizer.json")


def export_encoder(encoder: Encoder, folder: Path, int8: bool, shared_layers: int = 0) -> None:
    """Write the graphs, and a config.json that makes `load_encoder` run them."""
    graphs, by_row = [], int8 and isinstance(encoder, T5Encoder)
    for start, stop in pairwise([0, shared_layers, None] if shared_layers else [0, None]):
        path = folder.absolute() / ("model.onnx" if stop is None else "shared_layers.onnx")
        if int8 and isinstance(encoder, T5Encoder):
            write_layers(encoder, start or 0, stop, stop is not None, path)
        else:
            _write_graph(_Layers(encoder, start or 0, stop), path, int8)
        graphs.append({"file": path.name, "start": start, "stop": stop})
    export = {
        "format_version": FORMAT_VERSION,
        "int8": int8,
        "by_row": by_row,
        "window": encoder.window,
        "layers": encoder.depth,
        "word_embeddings": list(encoder.word_embeddings.weight.shape),
        "graphs": graphs,
        # These also keep a vector store from mistaking one export for another.
        "sha256": {
            path.name: file_hash(path) for path in sorted(folder.iterdir()) if path.name.endswith(_HASHED)
        },
    }
    config = copy.deepcopy(encoder.config)
    config.update({EXPORT_KEY: export})
    config.save_pretrained(folder)


def weights_left_in_torch(encoder: Encoder, int8: bool) -> dict[str, Tensor]:
    """By their names in the encoder that `load_export` builds."""
    if not (int8 and isinstance(encoder, T5Encoder)):
        return {"words.weight": encoder.word_embeddings.weight.detach()}
    matrices = {
        f"{name}.weight" for name, each in encoder.named_modules() if isinstance(each, torch.nn.Linear)
    }
    return {name: weight for name, weight in encoder.state_dict().items() if name not in matrices}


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
            with fused_attention(layers.encoder.config):
                _trace(layers, traced)
            _quantise(traced, path)
        else:
            _trace(layers, traced)
            # Weights go beside the graph, because one ONNX file holds at most 2 GB.
            onnx.save(onnx.load(traced), path, save_as_external_data=True, location=f"{path.name}.data")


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
