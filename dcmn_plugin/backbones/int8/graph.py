"""Writes some of T5's encoder layers as an ONNX graph whose matrix products are in 8-bit integers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import torch
from allennlp.common.checks import ConfigurationError
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor

# Processors without VNNI add products in 16 bits, which weights of the full 8 bits can overflow.
LARGEST_WEIGHT = 63
LARGEST_INPUT = 127
# Inputs are unsigned, for which every processor has a fast kernel. This value stands for zero.
ZERO_POINT = 128
_RUNTIME = "com.microsoft"
_ACTIVATIONS = {"gelu_pytorch_tanh": ("FastGelu", _RUNTIME), "gelu": ("Gelu", ""), "relu": ("Relu", "")}


def write_t5_graph(layers: Sequence[Any], activation: str, path: Path, remembers: bool) -> None:
    """The graph reads one sequence: `vectors` as (1, tokens, hidden), and `bias` as (1, heads, tokens, keys).

    One that `remembers` also takes the keys and the values of earlier tokens, for each layer in turn, and
    returns those of its own tokens after the vectors.
    """
    if activation not in _ACTIVATIONS:
        raise ConfigurationError(
            f"low_precision lacks this model's activation, {activation}; set it to false"
        )
    with path.with_suffix(".data").open("wb") as weights:
        graph = _Graph(weights)
        hidden, bias = graph.input("vectors", 3), graph.input("bias", 4)
        outputs = []
        for number, layer in enumerate(layers):
            earlier = [graph.input(f"{name}_{number}", 3) for name in ("keys", "values") if remembers]
            hidden, own = _attend(graph, layer.layer[0], hidden, bias, earlier)
            hidden = _feed_forward(graph, layer.layer[1], activation, hidden)
            outputs += own if remembers else []
    path.write_bytes(graph.serialised([hidden, *outputs]))


def _attend(graph: "_Graph", step: Any, hidden: str, bias: str, earlier: list[str]) -> tuple[str, list[str]]:
    attention = step.SelfAttention
    query, *own = graph.linear(graph.norm(step.layer_norm, hidden), attention.q, attention.k, attention.v)
    seen = [graph.node("Concat", *pair, axis=1) for pair in zip(earlier, own, strict=False)] or own
    settings = {"domain": _RUNTIME, "num_heads": attention.n_heads, "scale": 1.0}
    attended = graph.node("MultiHeadAttention", query, *seen, "", "", bias, **settings)
    return graph.node("Add", hidden, *graph.linear(attended, attention.o)), own


def _feed_forward(graph: "_Graph", step: Any, activation: str, hidden: str) -> str:
    dense = step.DenseReluDense
    widening = [dense.wi_0, dense.wi_1] if hasattr(dense, "wi_0") else [dense.wi]
    inner, *gate = graph.linear(graph.norm(step.layer_norm, hidden), *widening)
    operator, domain = _ACTIVATIONS[activation]
    inner = graph.node(operator, inner, domain=domain)
    inner = graph.node("Mul", inner, *gate) if gate else inner
    return graph.node("Add", hidden, *graph.linear(inner, dense.wo))


class _Graph:
    """Each method adds to the graph, and returns the name of the value that it added."""

    def __init__(self, weights: BinaryIO) -> None:
        self._weights = weights
        self._nodes: list[Any] = []
        self._inputs: list[Any] = []
        self._constants: list[Any] = []

    def input(self, name: str, dimensions: int) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, [None] * dimensions))
        return name

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def constant(self, value: Any, dtype: torch.dtype | None = None) -> str:
        array = torch.as_tensor(value, dtype=dtype).numpy(force=True)
        tensor = numpy_helper.from_array(array, f"constant_{len(self._constants)}")
        if array.ndim > 1:  # matrices go beside the graph, because one ONNX file holds at most 2 GB
            place = Path(self._weights.name).name, self._weights.tell(), self._weights.write(tensor.raw_data)
            tensor = TensorProto(name=tensor.name, dims=tensor.dims, data_type=tensor.data_type)
            tensor.data_location = TensorProto.EXTERNAL
            for key, entry in zip(("location", "offset", "length"), place, strict=True):
                tensor.external_data.add(key=key, value=str(entry))
        self._constants.append(tensor)
        return tensor.name

    def norm(self, norm: Any, vectors: str) -> str:
        weight = self.constant(norm.weight)
        return self.node("SimplifiedLayerNormalization", vectors, weight, epsilon=norm.variance_epsilon)

    def linear(self, vectors: str, *layers: torch.nn.Linear) -> list[str]:
        """Each token has a scale of its own, so that neither an outlier nor a neighbour can blur it."""
        last_axis, zero = self.constant([2]), self.constant(ZERO_POINT, torch.uint8)
        lowest = self.node("Neg", self.node("ReduceMin", vectors, last_axis))
        largest = self.node("Max", self.node("ReduceMax", vectors, last_axis), lowest, self.constant(1e-9))
        scales = self.node("Div", largest, self.constant(float(LARGEST_INPUT)))
        flat = self.node("Reshape", scales, self.constant([-1]))
        zeros = self.node("Expand", zero, self.node("Shape", flat))
        rounded = self.node("QuantizeLinear", vectors, flat, zeros, axis=1)
        weights = (map(self.constant, _quantised(layer.weight)) for layer in layers)
        return [
            self.node("MatMulIntegerToFloat", rounded, weight, scales, weight_scales, zero, domain=_RUNTIME)
            for weight, weight_scales in weights
        ]

    def serialised(self, outputs: list[str]) -> bytes:
        results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self._nodes, "t5_layers", self._inputs, results, self._constants)
        versions = [helper.make_opsetid("", 20), helper.make_opsetid(_RUNTIME, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=9).SerializeToString()


def _quantised(weight: Tensor) -> tuple[Tensor, Tensor]:
    """(inputs, outputs) integers, and a scale for each output."""
    scales = weight.detach().abs().amax(dim=1).clamp(min=1e-9) / LARGEST_WEIGHT
    return (weight.detach() / scales[:, None]).round().to(torch.int8).T.contiguous(), scales
