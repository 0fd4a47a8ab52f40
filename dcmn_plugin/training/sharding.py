"""Training for a model that one card cannot hold: each card keeps a share of every frozen matrix.

FSDP needs all workers to run the same layers in the same order. Ours do not: long passages, shared ones
and rows of unlike length take different numbers of passes. So here a worker asks for the matrix it needs.
"""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import torch
import torch.distributed as distributed
from allennlp.common.checks import ConfigurationError
from allennlp.models import Model
from allennlp.nn.parallel import DdpAccelerator, DdpWrappedModel, TorchDdpAccelerator
from torch import Tensor
from torch.distributed.algorithms.ddp_comm_hooks.default_hooks import allreduce_hook
from torch.nn import Linear
from torch.nn.functional import linear, pad

from dcmn_plugin.backbones.encoders.onednn_linear import OneDnnLinear

_NOTHING = -1


@DdpAccelerator.register("sharded")
class ShardedAccelerator(TorchDdpAccelerator):
    """The whole matrices stay in the host's memory, so checkpoints and archives are as without it."""

    def wrap_model(self, model: Model) -> tuple[Model, DdpWrappedModel]:
        if not (layers := _frozen_layers(model)):
            raise ConfigurationError("only frozen weights are sharded, so give the embedder a lora key")
        shards = Shards([each.weight for each in layers], self.cuda_device)
        for layer in layers:
            layer.weight = None  # for now, so that it is not moved to the card
        model, wrapped = super().wrap_model(model)
        for number, layer in enumerate(layers):
            layer.__class__, layer.weight = ShardedLinear, shards.on_host[number]
            layer.shards, layer.number = shards, number
        shards.follow(wrapped.model)
        return model, wrapped


def _frozen_layers(model: Model) -> list[Any]:
    """Not those whose matrix is used without calling them, as a matrix tied to the embeddings is."""
    tables = {each.weight for each in model.modules() if isinstance(each, torch.nn.Embedding)}
    return [
        each
        for each in model.modules()
        if type(each) in (Linear, OneDnnLinear)
        and not (each.weight.requires_grad or each.weight in tables or hasattr(each, "is_read_directly"))
    ]


class Shards:
    """In each round every worker names one matrix or none, and all send their shares of those named."""

    def __init__(self, on_host: Sequence[Tensor], device: torch.device) -> None:
        self.on_host, self._device = on_host, device
        self._workers, rank = distributed.get_world_size(), distributed.get_rank()
        self.own = [
            pad(each.flatten(), (0, -each.numel() % self._workers))
            .chunk(self._workers)[rank]
            .to(device, copy=True)
            for each in on_host
        ]
        # The names pass between the hosts, so that nobody waits for a card to read them.
        self._hosts: Any = distributed.new_group(backend="gloo")
        self._others_listen = False

    def whole(self, number: int) -> Tensor:
        # The test set is scored outside DDP, where nobody serves.
        return self._round(number)[number] if self._others_listen else self.on_host[number].to(self._device)

    def follow(self, ddp: Any) -> None:
        """Before the workers exchange anything else, each serves the others until they have caught up."""

        def reduce(group: Any, bucket: distributed.GradBucket) -> torch.futures.Future[Tensor]:
            self._serve(go_on=not bucket.is_last())
            return allreduce_hook(group, bucket)

        ddp.register_forward_pre_hook(lambda *_: setattr(self, "_others_listen", True))
        ddp.register_forward_hook(lambda *_: self._serve(go_on=torch.is_grad_enabled()))
        ddp.register_comm_hook(None, reduce)
        ddp.no_sync = nullcontext  # or a backward pass would end without `reduce`

    def _serve(self, go_on: bool) -> None:
        while self._round(_NOTHING):
            pass
        self._others_listen = go_on

    def _round(self, wanted: int) -> dict[int, Tensor]:
        named = torch.empty(self._workers, dtype=torch.long)
        distributed.all_gather(list(named.split(1)), torch.tensor([wanted]), self._hosts)
        return {number: self._gathered(number) for number in sorted(set(named.tolist()) - {_NOTHING})}

    def _gathered(self, number: int) -> Tensor:
        own, like = self.own[number], self.on_host[number]
        flat = own.new_empty(self._workers * len(own))
        distributed.all_gather(list(flat.chunk(self._workers)), own)
        return flat[: like.numel()].view(like.shape)


class ShardedLinear(Linear):
    shards: Shards
    number: int

    def forward(self, inputs: Tensor) -> Tensor:
        return _Product.apply(inputs, self.bias, self)


class _Product(torch.autograd.Function):
    """Gathers the matrix again for the gradient, where autograd would keep it."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, bias: Tensor | None, layer: ShardedLinear) -> Tensor:
        context.layer = layer
        return linear(inputs, layer.shards.whole(layer.number).to(layer.weight.dtype), bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        layer, (for_inputs, for_bias, _) = context.layer, context.needs_input_grad
        return (
            gradient @ layer.shards.whole(layer.number).to(gradient.dtype) if for_inputs else None,
            gradient.sum_to_size(layer.bias.shape) if for_bias else None,
            None,
        )
