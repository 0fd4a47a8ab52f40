"""Traces attention as ONNX Runtime's own operator, which is faster than the steps that torch would write."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface, PreTrainedConfig

_NAME = "onnx_runtime"


@contextmanager
def fused_attention(config: PreTrainedConfig) -> Iterator[None]:
    """For tracing only. DeBERTa and XLNet have attention of their own, and keep it."""
    AttentionInterface.register(_NAME, _attend)
    before, config._attn_implementation = config._attn_implementation, _NAME
    try:
        yield
    finally:
        config._attn_implementation = before


def _attend(
    module: torch.nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor,
    scaling: float,
    position_bias: Tensor | None = None,
    **unused: Any,
) -> tuple[Tensor, None]:
    """(rows, heads, tokens, size) → (rows, tokens, hidden). T5 has its mask in `position_bias`."""
    settings = int(query.size(1)), scaling
    query, key, value = (each.transpose(1, 2).flatten(2) for each in (query, key, value))
    if position_bias is not None:
        return _MultiHeadAttention.apply(*settings, query, key, value, position_bias), None
    # The operator is twice as fast with no mask, and a passage needs none once its keys are cut out.
    queries, keys = _opening(mask[:, 0] == 0)
    opening = _MultiHeadAttention.apply(
        *settings, query[:, : queries.clamp(min=1)], key[:, :keys], value[:, :keys]
    )
    rest = _MultiHeadAttention.apply(*settings, query[:, queries:], key, value, mask[:, :, queries:])
    return torch.cat([opening[:, :queries], rest], dim=1), None


def _opening(visible: Tensor) -> tuple[Tensor, Tensor]:
    """In every row, the first `queries` tokens see just the first `keys`. At least one token is left over."""
    keys, places = visible[0, 0].sum(), torch.arange(visible.size(1))
    differs = (visible ^ (places < keys)).float().amax(dim=(0, 2)) > 0
    return torch.where(differs, places, places[-1]).min(), keys


class _MultiHeadAttention(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, heads: int, scale: float, query: Tensor, *others: Tensor) -> Tensor:
        return query.clone()  # a trace needs only the shape

    @staticmethod
    def symbolic(graph: Any, heads: int, scale: float, query: Any, key: Any, value: Any, *bias: Any) -> Any:
        skipped = [torch.onnx.symbolic_opset9.unused(graph)] * 2 * len(bias)
        inputs = query, key, value, *skipped, *bias
        node = graph.op("com.microsoft::MultiHeadAttention", *inputs, num_heads_i=heads, scale_f=scale)
        return node.setType(query.type())
