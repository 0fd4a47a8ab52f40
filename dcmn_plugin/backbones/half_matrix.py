"""A frozen matrix kept in half precision. Autocast would copy it in every pass, and keep each copy."""

from functools import partial
from typing import Any

import torch
from torch import Tensor

from dcmn_plugin.backbones.encoders.onednn_linear import onednn_product

# A hint for oneDNN's choice of order. Any number of tokens works.
USUAL_TOKENS = 256


class HalfMatrix:
    """On a CPU, it and its transpose are kept in oneDNN's own order, which saves a copy in each product."""

    def __init__(self, weight: Tensor, dtype: torch.dtype) -> None:
        self._source, half, onednn = _identity(weight, dtype), weight.to(dtype), torch.ops.mkldnn
        if weight.is_cpu and torch.backends.mkldnn.is_available() and onednn._is_mkldnn_bf16_supported():
            both = [onednn._reorder_linear_weight(each.contiguous(), USUAL_TOKENS) for each in (half, half.T)]
            self._times = partial(_Product.apply, both)
        else:
            self._times = partial(torch.mm, mat2=half.T)

    def is_copy_of(self, weight: Tensor, dtype: torch.dtype) -> bool:
        return self._source == _identity(weight, dtype)

    def __call__(self, inputs: Tensor, bias: Tensor | None) -> Tensor:
        """(tokens, inputs) → (tokens, outputs)"""
        return self._times(inputs) if bias is None else self._times(inputs).add_(bias)


def _identity(weight: Tensor, dtype: torch.dtype) -> object:
    return weight.data_ptr(), weight._version, dtype


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, both: list[Tensor], inputs: Tensor) -> Tensor:
        matrix, context.transpose = both
        return onednn_product(inputs, matrix)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, onednn_product(gradient, context.transpose)
