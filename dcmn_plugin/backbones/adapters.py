"""Low-rank adapters (Hu et al. 2022), by peft: small matrices that train beside frozen ones."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from allennlp.common import FromParams
from allennlp.common.checks import ConfigurationError
from torch import Tensor
from torch.nn import Module

from dcmn_plugin.backbones.half_matrix import HalfMatrix

NAME = "default"


@dataclass
class Lora(FromParams):
    """An adapter's output is multiplied by `scale` times the typical size of the weights beside it.

    Those sizes differ 25-fold within one layer of T5, and as much between families. With one multiplier
    for all, a rate that moves the large matrices would wreck the small ones.
    """

    rank: int = 16
    scale: float = 8.0

    def __post_init__(self) -> None:
        if self.rank < 1 or self.scale <= 0:
            raise ConfigurationError("lora needs a rank of at least 1, and a scale above 0")

    def add_to(self, layers: Module) -> None:
        """Gives every matrix of `layers` an adapter, and freezes the rest."""
        from peft import LoraConfig, inject_adapter_in_model  # slow to import

        names = [name for name, each in layers.named_modules() if isinstance(each, torch.nn.Linear)]
        if not names:
            raise ConfigurationError("lora finds no matrix to adapt in this model")
        inject_adapter_in_model(LoraConfig(r=self.rank, target_modules=names), layers, NAME)
        for layer in adapted(layers).values():
            layer.__class__ = _with_fewer_passes(layer.__class__)
            layer.lora_A.float()
            layer.lora_B.float()
            typical = (
                torch.linalg.vector_norm(layer.weight, dtype=torch.float32) / layer.weight.numel() ** 0.5
            )
            # Stored with the weights, since those are not yet there when an archive's model is built.
            layer.register_buffer("lora_scale", self.scale * typical.detach())
            layer.register_load_state_dict_post_hook(_apply_scale)
            _apply_scale(layer)


class _FewerPasses:
    """Goes before peft's layer, whose casts and sums of wide tensors are slow in half precision."""

    _half: HalfMatrix | None = None

    def forward(self: Any, inputs: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        if not torch.is_autocast_enabled(inputs.device.type):
            return super().forward(inputs, *args, **kwargs)  # type: ignore[misc]
        (name,) = self.active_adapters
        flat = inputs.flatten(end_dim=-2).to(torch.get_autocast_dtype(inputs.device.type))
        # Scaled while it is narrow, and added within the product.
        narrow = self.lora_A[name](flat) * self.scaling[name]
        widening = self.lora_B[name].weight.T.to(flat.dtype)
        return self._frozen(flat).addmm_(narrow, widening).unflatten(0, inputs.shape[:-1])

    def _frozen(self: Any, flat: Tensor) -> Tensor:
        # No whole copy of a sharded matrix may be kept.
        if self.weight.dtype == flat.dtype or hasattr(self.base_layer, "shards"):
            return self.base_layer(flat)
        if self._half is None or not self._half.is_copy_of(self.weight, flat.dtype):
            self._half = HalfMatrix(self.weight, flat.dtype)
        return self._half(flat, self.bias)


@cache
def _with_fewer_passes(kind: type) -> type:
    return type(kind.__name__, (_FewerPasses, kind), {})


def _apply_scale(layer: Any, *unused: object) -> None:
    layer.scaling[NAME] = float(layer.lora_scale)


def adapted(model: Module) -> dict[str, Any]:
    """The layers that have adapters, by name."""
    return {name: each for name, each in model.named_modules() if hasattr(each, "lora_A")}


def is_adapter(weight_name: str) -> bool:
    return ".lora_" in weight_name


def merged_weight(layer: Any) -> Tensor:
    """A linear layer's matrix, with its adapter's product added if it has one."""
    return layer.weight + layer.get_delta_weight(NAME) if hasattr(layer, "lora_A") else layer.weight


def merge_adapters(model: Module) -> None:
    """Leaves plain layers that compute the same."""
    for name, layer in adapted(model).items():
        layer.merge()
        model.set_submodule(name, layer.get_base_layer())
