"""Writes the layers of `T5Decoder` as an ONNX graph whose larger matrices are in 8-bit integers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from dcmn_plugin.backbones.int8.graph import LARGEST_INPUT, RUNTIME, ZERO_POINT, Graph

# Every answer passes through this one token, so it gets a scale for each short run of its dimensions.
BLOCK = 32
_INPUTS_IN_INT8 = 4


def write_decoder_graph(layers: Sequence[Any], activation: str, path: Path) -> None:
    """The graph reads one row: `start` as (1, 1, hidden), and `encoded` as (1, tokens, hidden)."""
    with path.with_suffix(".data").open("wb") as weights:
        graph = _BlockGraph(weights)
        hidden, encoded = graph.input("start", 3), graph.input("encoded", 3)
        for itself, across, feed_forward in (layer.layer for layer in layers):
            (values,) = graph.linear(graph.norm(itself.layer_norm, hidden), itself.SelfAttention.v)
            hidden = graph.node("Add", hidden, *graph.linear(values, itself.SelfAttention.o))
            normed = graph.norm(across.layer_norm, hidden)
            hidden = graph.node("Add", hidden, _attend(graph, across.EncDecAttention, normed, encoded))
            hidden = graph.feed_forward(feed_forward, activation, hidden)
    path.write_bytes(graph.serialised([hidden]))


def _attend(graph: Graph, attention: Any, hidden: str, encoded: str) -> str:
    def by_head(vectors: str, weights: torch.Tensor) -> str:
        """(rows, heads, a) and (heads, a, b) → (rows, heads, b)"""
        product = graph.node(
            "MatMul", graph.node("Transpose", vectors, perm=[1, 0, 2]), graph.constant(weights)
        )
        return graph.node("Transpose", product, perm=[1, 0, 2])

    heads = attention.n_heads
    keys, values = (each.weight.unflatten(0, (heads, -1)) for each in (attention.k, attention.v))
    queries = graph.node("Reshape", *graph.linear(hidden, attention.q), graph.constant([0, heads, -1]))
    scores = graph.node("FusedMatMul", by_head(queries, keys), encoded, transB=1, domain=RUNTIME)
    attended = graph.node("MatMul", graph.node("Softmax", scores), encoded)
    joined = graph.node("Reshape", by_head(attended, values.mT), graph.constant([0, 1, -1]))
    return graph.linear(joined, attention.o)[0]


class _BlockGraph(Graph):
    def linear(self, vectors: str, *layers: torch.nn.Linear) -> list[str]:
        return [self._product(vectors, layer.weight.detach()) for layer in layers]

    def _product(self, vectors: str, weight: torch.Tensor) -> str:
        outputs, inputs = weight.shape
        blocks = torch.nn.functional.pad(weight, (0, -inputs % BLOCK)).view(outputs, -1, BLOCK)
        scales = blocks.abs().amax(dim=2).clamp(min=1e-9) / LARGEST_INPUT
        rounded = self.constant((blocks / scales[..., None]).round() + ZERO_POINT, torch.uint8)
        settings = {
            "K": inputs,
            "N": outputs,
            "bits": 8,
            "block_size": BLOCK,
            "accuracy_level": _INPUTS_IN_INT8,
        }
        return self.node("MatMulNBits", vectors, rounded, self.constant(scales), domain=RUNTIME, **settings)
