"""Builds ONNX graphs of T5's layers, with matrix products in 8-bit integers."""

from pathlib import Path
from typing import Any, BinaryIO

import torch
from allennlp.common.checks import ConfigurationError
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor

from dcmn_plugin.backbones.adapters import merged_weight

RUNTIME = "com.microsoft"
_ACTIVATIONS = {"gelu_pytorch_tanh": ("FastGelu", RUNTIME), "gelu": ("Gelu", ""), "relu": ("Relu", "")}
_ACTIVATIONS["gelu_new"] = _ACTIVATIONS["gelu_pytorch_tanh"]


class Graph:
    """Each method adds to the graph, and returns the name of the value that it added."""

    # Processors without VNNI add products in 16 bits, which overflow if both sides have the full 8.
    largest_weight, largest_input = 63, 127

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

    def split(self, vectors: str, count: int, axis: int = -1) -> list[str]:
        """Into equal parts."""
        parts = [f"{vectors}_{number}" for number in range(count)]
        self._nodes.append(helper.make_node("Split", [vectors], parts, axis=axis, num_outputs=count))
        return parts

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
        return self.products(vectors, *map(merged_weight, layers))

    def products(self, vectors: str, *weights: Tensor) -> list[str]:
        """Each token has a scale of its own, so that neither an outlier nor a neighbour can blur it.

        So has each output of a weight, which is (outputs, inputs).
        """
        last_axis = self.constant([2])
        lowest = self.node("Neg", self.node("ReduceMin", vectors, last_axis))
        largest = self.node("Max", self.node("ReduceMax", vectors, last_axis), lowest, self.constant(1e-9))
        # Inputs are unsigned, for which every processor has a fast kernel. This value stands for zero.
        zero = self.constant(self.largest_input + 1, torch.uint8)
        scales = self.node("Div", largest, self.constant(float(self.largest_input)))
        rounded, scales = self.rounded(vectors, scales, zero)
        results = []
        for weight in map(Tensor.detach, weights):
            own_scales = weight.abs().amax(dim=1).clamp(min=1e-9) / self.largest_weight
            integers = self.constant((weight / own_scales[:, None]).round().T.contiguous(), torch.int8)
            given = rounded, integers, scales, self.constant(own_scales), zero
            results.append(self.node("MatMulIntegerToFloat", *given, domain=RUNTIME))
        return results

    def rounded(self, vectors: str, scales: str, zero: str) -> tuple[str, str]:
        """Integers for (1, tokens, hidden), and their scales."""
        flat = self.node("Reshape", scales, self.constant([-1]))
        zeros = self.node("Expand", zero, self.node("Shape", flat))
        return self.node("QuantizeLinear", vectors, flat, zeros, axis=1), scales

    def feed_forward(self, step: Any, activation: str, hidden: str) -> str:
        if activation not in _ACTIVATIONS:
            raise ConfigurationError(
                f"low_precision lacks this model's activation, {activation}; set it to false"
            )
        dense, (operator, domain) = step.DenseReluDense, _ACTIVATIONS[activation]
        widening = [dense.wi_0, dense.wi_1] if hasattr(dense, "wi_0") else [dense.wi]
        inner, *gate = self.linear(self.norm(step.layer_norm, hidden), *widening)
        inner = self.node(operator, inner, domain=domain)
        inner = self.node("Mul", inner, *gate) if gate else inner
        return self.node("Add", hidden, *self.linear(inner, dense.wo))

    def serialised(self, outputs: list[str]) -> bytes:
        results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self._nodes, "t5_layers", self._inputs, results, self._constants)
        versions = [helper.make_opsetid("", 20), helper.make_opsetid(RUNTIME, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=9).SerializeToString()
