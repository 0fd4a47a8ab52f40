"""Linear layers for AMD processors with AVX-512, which torch's default library runs at half speed."""

import os
from typing import Any

import torch
from torch import Tensor

_CPU = torch.cpu.get_capabilities()
# Only AMD's processors have SSE4a.
ONEDNN_IS_FASTER = bool(_CPU.get("sse4a") and _CPU.get("avx512_f") and torch.backends.mkldnn.is_available())
# oneDNN compiles a kernel for each shape, which a narrow layer never earns back.
NARROWEST = 256


def limit_kernel_caches() -> None:
    """torch keeps kernels for 1,024 shapes, which wastes memory on texts of many lengths.

    Only the environment can change that, so this is for a program's start, not for a library.
    """
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "32")


class OneDnnLinear(torch.nn.Linear):
    def forward(self, inputs: Tensor) -> Tensor:
        plain_float = inputs.dtype == self.weight.dtype == torch.float32 and not torch.is_autocast_enabled(
            "cpu"
        )
        if inputs.is_cpu and plain_float and not torch.jit.is_tracing():
            return _Product.apply(inputs, self.weight, self.bias)
        return super().forward(inputs)


def use_onednn(model: torch.nn.Module) -> None:
    for module in model.modules():
        if type(module) is torch.nn.Linear and min(module.weight.shape) >= NARROWEST:
            module.__class__ = OneDnnLinear


def onednn_product(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(inputs, weight)
        return onednn_product(inputs, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs, weight = context.saved_tensors
        for_inputs, for_weight, for_bias = context.needs_input_grad
        by_token = gradient.flatten(end_dim=-2)
        return (
            onednn_product(gradient, weight.T) if for_inputs else None,
            onednn_product(by_token.T, inputs.flatten(end_dim=-2).T) if for_weight else None,
            by_token.sum(dim=0) if for_bias else None,
        )
