"""Writes some of T5's encoder layers as an ONNX graph whose matrix products are in 8-bit integers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dcmn_plugin.backbones.int8.graph import RUNTIME, Graph


def write_encoder_graph(layers: Sequence[Any], activation: str, remembers: bool, path: Path) -> None:
    """The graph reads one sequence: (1, tokens, hidden), and for each head a bias, (1, 1, tokens, keys).

    One that `remembers` also takes the keys and the values of earlier tokens, for each layer in turn, and
    returns those of its own tokens after the vectors.
    """
    with path.with_suffix(".data").open("wb") as weights:
        graph = Graph(weights)
        hidden = graph.input("vectors", 3)
        biases = [graph.input(f"bias_{head}", 4) for head in range(layers[0].layer[0].SelfAttention.n_heads)]
        outputs = []
        for number, layer in enumerate(layers):
            earlier = [graph.input(f"{name}_{number}", 3) for name in ("keys", "values") if remembers]
            hidden, own = _attend(graph, layer.layer[0], hidden, biases, earlier)
            hidden = graph.feed_forward(layer.layer[1], activation, hidden)
            outputs += own if remembers else []
    path.write_bytes(graph.serialised([hidden, *outputs]))


def _attend(
    graph: Graph, step: Any, hidden: str, biases: list[str], earlier: list[str]
) -> tuple[str, list[str]]:
    attention = step.SelfAttention
    query, *own = graph.linear(graph.norm(step.layer_norm, hidden), attention.q, attention.k, attention.v)
    seen = [graph.node("Concat", *pair, axis=1) for pair in zip(earlier, own, strict=False)] or own
    # One head at a time takes far less memory than all at once, and its scores stay in the processor's cache.
    by_head = zip(*(graph.split(each, len(biases)) for each in (query, *seen)), biases, strict=True)
    heads = [
        graph.node("MultiHeadAttention", *given, "", "", bias, domain=RUNTIME, num_heads=1, scale=1.0)
        for *given, bias in by_head
    ]
    attended = graph.node("Concat", *heads, axis=2)
    return graph.node("Add", hidden, *graph.linear(attended, attention.o)), own
