from typing import Any

import torch
from allennlp.common.checks import ConfigurationError
from torch import Tensor
from transformers import PreTrainedConfig

from dcmn_plugin.backbones.encoders.encoder import Arrangement, Encoder, Step


class DebertaEncoder(Encoder):
    """DeBERTa-v3, which transformers files under `deberta-v2`."""

    def __init__(self, config: PreTrainedConfig, model_name: str | None) -> None:
        if getattr(config, "conv_kernel_size", 0) > 0:
            raise ConfigurationError(
                "DeBERTa-v2's convolution mixes neighbouring tokens whatever a layout lets them see; "
                "use DeBERTa-v3, which has none"
            )
        super().__init__(config, model_name)

    def embed(self, words: Tensor, arrangement: Arrangement) -> Tensor:
        segments = torch.clamp(arrangement.segments, max=self.config.type_vocab_size - 1)
        return self.transformer.embeddings(
            inputs_embeds=words, position_ids=arrangement.positions, token_type_ids=segments
        )

    def step(self, hidden: Tensor, arrangement: Arrangement) -> Step:
        stack, positions = self.transformer.encoder, arrangement.positions
        # (1, positions, positions). Dropped tokens leave gaps, so positions can pass the row's length.
        reach: Any = torch.clamp(positions.max() + 1, min=hidden.size(1))
        buckets = stack.get_rel_pos(hidden[:1, :1, :1].expand(1, reach, 1))
        index = torch.arange(positions.size(1), device=positions.device)
        # Padding is at position 0. Where no other position departs from the index, one table serves all rows.
        if buckets is not None and (positions != index)[positions > 0].any():
            buckets = buckets[0, positions[:, :, None], positions[:, None, :]]
            buckets = buckets.repeat_interleave(self.config.num_attention_heads, dim=0)[None]
        inputs = {"relative_pos": buckets, "rel_embeddings": stack.get_rel_embedding()}
        return lambda layer, hidden: layer(hidden, arrangement.visible[:, None], **inputs)[0]
