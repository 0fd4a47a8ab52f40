"""peft's adapted layer, with fewer passes over memory in half precision."""

from typing import Any

import torch
from peft.tuners.lora import Linear
from torch import Tensor
from torch.nn.functional import linear


class AdaptedLinear(Linear):
    _half: tuple[object, Tensor] | None = None

    def forward(self, inputs: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        if not torch.is_autocast_enabled(inputs.device.type):
            return super().forward(inputs, *args, **kwargs)
        (name,) = self.active_adapters
        flat = inputs.flatten(end_dim=-2).to(torch.get_autocast_dtype(inputs.device.type))
        # Scaled while it is narrow, and added within the product.
        narrow = self.lora_A[name](flat) * self.scaling[name]
        frozen = linear(flat, self._frozen_as(flat.dtype), self.bias)
        return torch.addmm(frozen, narrow, self.lora_B[name].weight.T).unflatten(0, inputs.shape[:-1])

    def _frozen_as(self, dtype: torch.dtype) -> Tensor:
        """Autocast would make a copy in every pass, and keep each for the gradients."""
        state = self.weight.data_ptr(), self.weight._version, dtype
        if self._half is None or self._half[0] != state:
            self._half = state, self.weight.to(dtype)
        return self._half[1]
