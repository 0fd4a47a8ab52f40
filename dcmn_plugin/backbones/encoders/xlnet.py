from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module
from torch.nn.functional import scaled_dot_product_attention
from transformers import PreTrainedConfig

from dcmn_plugin.backbones.encoders.encoder import RELATIVE_WINDOW, Arrangement, Encoder, Step, hide_scores


class XLNetEncoder(Encoder):
    """XLNet's content stream. Its attention shifts scores by index, so we look them up by position."""

    window = RELATIVE_WINDOW

    def __init__(self, config: PreTrainedConfig, model_name: str | None) -> None:
        config.update({"attn_type": "bi", "bi_data": False})  # as it is always fine-tuned
        super().__init__(config, model_name)
        del self.transformer.mask_emb  # only pretraining uses it

    @property
    def layers(self) -> Sequence[Module]:
        return self.transformer.layer

    @property
    def ending(self) -> Sequence[Module]:
        return (self.transformer.dropout,)

    def embed(self, words: Tensor, arrangement: Arrangement) -> Tensor:
        return self.transformer.dropout(words)

    def step(self, hidden: Tensor, arrangement: Arrangement) -> Step:
        length, segments = arrangement.positions.max() + 1, arrangement.segments
        # (distances, hidden), from `length` down to 1 - `length`
        sinusoids = self.transformer.relative_positional_encoding(length, length, device=hidden.device)[:, 0]
        sinusoids = self.transformer.dropout(sinusoids.to(hidden.dtype))
        # (rows, heads, tokens, tokens)
        shape = (-1, self.config.n_head, -1, -1)
        distance = (length - arrangement.distances)[:, None].expand(shape)
        other_segment = (segments[:, :, None] != segments[:, None, :]).long()[:, None].expand(shape)

        def run(layer: Any, hidden: Tensor) -> Tensor:
            attention = layer.rel_attn
            query, key, value = (
                torch.einsum("rth,hnd->rntd", hidden, weight)
                for weight in (attention.q, attention.k, attention.v)
            )
            distance_keys = torch.einsum("th,hnd->ndt", sinusoids, attention.r)
            by_distance = (query + attention.r_r_bias[:, None]) @ distance_keys
            by_segment = (query + attention.r_s_bias[:, None]) @ attention.seg_embed.permute(1, 2, 0)
            bias = by_distance.gather(-1, distance) + by_segment.gather(-1, other_segment)
            attended = scaled_dot_product_attention(
                query + attention.r_w_bias[:, None],
                key,
                value,
                attn_mask=hide_scores(bias * attention.scale, arrangement.visible),
                dropout_p=attention.dropout.p if attention.training else 0.0,
            )
            return layer.ff(attention.post_attention(hidden, attended.transpose(1, 2)))

        return run
