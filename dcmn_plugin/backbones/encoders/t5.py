from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import Module
from transformers import AutoModelForTextEncoding, PreTrainedConfig

from dcmn_plugin.backbones.encoders.encoder import RELATIVE_WINDOW, Arrangement, Encoder, Step, hide_scores


class T5Encoder(Encoder):
    """T5 without its decoder."""

    auto_class = AutoModelForTextEncoding
    window = RELATIVE_WINDOW
    allows_fp16 = False

    def __init__(self, config: PreTrainedConfig, model_name: str | None) -> None:
        if config.dense_act_fn == "gelu_new":
            config.dense_act_fn = "gelu_pytorch_tanh"  # the same function, in one kernel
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
        bias = self._bias_at(-arrangement.distances).permute(0, 3, 1, 2).contiguous()
        bias = hide_scores(bias, arrangement.visible)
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
