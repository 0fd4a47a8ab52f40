"""Writes the layers of `T5Decoder` as an ONNX graph whose matrices are in 8-bit integers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from dcmn_plugin.backbones.int8.graph import RUNTIME, Graph


def write_decoder_graph(layers: Sequence[Any], activation: str, rows: int, path: Path) -> None:
    """The graph takes `start` as (rows, 1, hidden), and then each row's own (1, tokens, hidden)."""
    with path.with_suffix(".data").open("wb") as weights:
        graph = _FineGraph(weights)
        hidden, encoded = graph.input("start", 3), [graph.input(f"encoded_{at}", 3) for at in range(rows)]
        for itself, across, feed_forward in (layer.layer for layer in layers):
            # A lone token attends only to itself, so two matrices become one.
            both = itself.SelfAttention.o.weight @ itself.SelfAttention.v.weight
            hidden = graph.node("Add", hidden, *graph.products(graph.norm(itself.layer_norm, hidden), both))
            normed = graph.norm(across.layer_norm, hidden)
            hidden = graph.node("Add", hidden, _attend(graph, across.EncDecAttention, normed, encoded))
            hidden = graph.feed_forward(feed_forward, activation, hidden)
    path.write_bytes(graph.serialised([hidden]))


def _attend(graph: Graph, attention: Any, hidden: str, encoded: list[str]) -> str:
    """Each head has a vector with zeros in the other heads' places, so that one product serves them all."""
    places = graph.constant(torch.eye(attention.n_heads).repeat_interleave(attention.key_value_proj_dim, 1))
    by_head = graph.node("Mul", *graph.linear(hidden, attention.q), places)
    (queries,) = graph.products(by_head, attention.k.weight.T)
    attended = []
    for query, row in zip(graph.split(queries, len(encoded), axis=0), encoded, strict=True):
        scores = graph.node("FusedMatMul", query, row, transB=1, domain=RUNTIME)
        attended.append(graph.node("MatMul", graph.node("Softmax", scores), row))
    values = graph.node("Mul", *graph.linear(graph.node("Concat", *attended, axis=0), attention.v), places)
    return graph.linear(graph.node("ReduceSum", values, graph.constant([1])), attention.o)[0]


class _FineGraph(Graph):
    """Every answer passes through this one token, so what rounding takes from it is multiplied too.

    That costs little beside reading the weights, and lets those have the bit that the inputs give up.
    """

    largest_weight, largest_input = 127, 63

    def products(self, vectors: str, *weights: Tensor) -> list[str]:
        return [
            self.node("Add", *self.split(each, 2, axis=1)) for each in super().products(vectors, *weights)
        ]

    def rounded(self, vectors: str, scales: str, zero: str) -> tuple[str, str]:
        finer = self.constant(2.0 * self.largest_input)
        steps = self.node("Div", vectors, scales)
        whole = self.node("Round", steps)
        both = self.node("Concat", whole, self.node("Mul", self.node("Sub", steps, whole), finer), axis=1)
        integers = self.node("QuantizeLinear", both, self.constant(1.0), zero)
        return integers, self.node("Concat", scales, self.node("Div", scales, finer), axis=1)
