from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module
from torch.nn.functional import dropout
from transformers import AutoModelForTextEncoding, PreTrainedConfig

from dcmn_plugin.backbones.encoders.encoder import RELATIVE_WINDOW, Arrangement, Encoder, Step, hide_scores


class T5Encoder(Encoder):
    """T5 without its decoder."""

    auto_class = AutoModelForTextEncoding
    window = RELATIVE_WINDOW
    allows_fp16 = False

    def __init__(self, config: PreTrainedConfig, model_name: str | None) -> None:
        super().__init__(config, model_name)
        self.transformer = self.transformer.encoder

    @property
    def layers(self) -> Sequence[Module]:
        return self.transformer.block

    @property
    def ending(self) -> Sequence[Module]:
        return self.transformer.final_layer_norm, self.transformer.dropout

    def embed(self, words: Tensor, arrangement: Arrangement) -> Tensor:
        return self.transformer.dropout(words)

    def step(self, hidden: Tensor, arrangement: Arrangement) -> Step:
        # (rows, heads, tokens, tokens)
        bias = self._bias_at(-arrangement.distances).permute(0, 3, 1, 2)
        if hidden.is_cpu and torch.is_autocast_enabled("cpu"):
            bias = bias.to(torch.get_autocast_dtype("cpu"), memory_format=torch.contiguous_format)
            return partial(_in_half, bias=hide_scores(bias, arrangement.visible))
        bias = hide_scores(bias.contiguous(), arrangement.visible)
        return lambda layer, hidden: layer(hidden, position_bias=bias)[0]

    def position_bias(self, queries: Tensor, keys: Tensor) -> Tensor:
        """(1, heads, queries, keys) for one row's positions. Each distance is looked up just once."""
        reach = int(keys.max())
        by_distance = self._bias_at(torch.arange(-reach, reach + 1, device=keys.device)).T.contiguous()
        distances = keys - queries[:, None] + reach
        return by_distance.gather(1, distances.view(1, -1).expand(len(by_distance), -1)).view(
            1, -1, *distances.shape
        )

    def _bias_at(self, distances: Tensor) -> Tensor:
        attention = self.transformer.block[0].layer[0].SelfAttention
        buckets = attention._relative_position_bucket(
            distances,
            num_buckets=attention.relative_attention_num_buckets,
            max_distance=attention.relative_attention_max_distance,
        )
        return attention.relative_attention_bias(buckets)


def _in_half(layer: Any, hidden: Tensor, bias: Tensor) -> Tensor:
    """transformers' own layer widens the scores and the inner values to float32, which is slow on a CPU."""
    attending, feeding = layer.layer
    attention, dense = attending.SelfAttention, feeding.DenseReluDense
    normed = attending.layer_norm(hidden).to(bias.dtype)
    # (rows * heads, tokens, width)
    queries, keys, values = (
        each(normed).unflatten(2, (attention.n_heads, -1)).transpose(1, 2).flatten(end_dim=1)
        for each in (attention.q, attention.k, attention.v)
    )
    weights = torch.baddbmm(bias.flatten(end_dim=1), queries, keys.mT).softmax(dim=-1)
    attended = dropout(weights, attention.dropout, attention.training) @ values
    attended = attended.unflatten(0, (len(hidden), -1)).transpose(1, 2).flatten(2)
    hidden = hidden + attending.dropout(attention.o(attended))

    normed = feeding.layer_norm(hidden).to(bias.dtype)
    is_gated = hasattr(dense, "wi_0")
    inner = dense.act(dense.wi_0(normed)) * dense.wi_1(normed) if is_gated else dense.act(dense.wi(normed))
    return hidden + feeding.dropout(dense.wo(dense.dropout(inner)))
