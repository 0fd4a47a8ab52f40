"""Writes some of T5's encoder layers as an ONNX graph whose matrix products are in 8-bit integers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dcmn_plugin.backbones.int8.graph import RUNTIME, Graph


def write_encoder_graph(layers: Sequence[Any], activation: str, remembers: bool, path: Path) -> None:
    """The graph reads one sequence: `vectors` as (1, tokens, hidden), and `bias` as (1, heads, tokens, keys).

    One that `remembers` also takes the keys and the values of earlier tokens, for each layer in turn, and
    returns those of its own tokens after the vectors.
    """
    with path.with_suffix(".data").open("wb") as weights:
        graph = Graph(weights)
        hidden, bias = graph.input("vectors", 3), graph.input("bias", 4)
        outputs = []
        for number, layer in enumerate(layers):
            earlier = [graph.input(f"{name}_{number}", 3) for name in ("keys", "values") if remembers]
            hidden, own = _attend(graph, layer.layer[0], hidden, bias, earlier)
            hidden = graph.feed_forward(layer.layer[1], activation, hidden)
            outputs += own if remembers else []
    path.write_bytes(graph.serialised([hidden, *outputs]))


def _attend(graph: Graph, step: Any, hidden: str, bias: str, earlier: list[str]) -> tuple[str, list[str]]:
    attention = step.SelfAttention
    query, *own = graph.linear(graph.norm(step.layer_norm, hidden), attention.q, attention.k, attention.v)
    seen = [graph.node("Concat", *pair, axis=1) for pair in zip(earlier, own, strict=False)] or own
    settings = {"domain": RUNTIME, "num_heads": attention.n_heads, "scale": 1.0}
    attended = graph.node("MultiHeadAttention", query, *seen, "", "", bias, **settings)
    return graph.node("Add", hidden, *graph.linear(attended, attention.o)), own
