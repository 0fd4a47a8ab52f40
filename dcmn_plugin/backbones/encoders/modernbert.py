from collections.abc import Sequence
from typing import Any

from torch import Tensor
from torch.nn import Module

from dcmn_plugin.backbones.encoders.encoder import Arrangement, Encoder, Step, additive_mask


class ModernBertEncoder(Encoder):
    @property
    def layers(self) -> Sequence[Module]:
        return self.transformer.layers

    @property
    def ending(self) -> Sequence[Module]:
        return (self.transformer.final_norm,)

    def embed(self, words: Tensor, arrangement: Arrangement) -> Tensor:
        return self.transformer.embeddings(inputs_embeds=words)

    def step(self, hidden: Tensor, arrangement: Arrangement) -> Step:
        near = arrangement.distances.abs() <= self.config.sliding_window
        visible = {"full_attention": arrangement.visible, "sliding_attention": arrangement.visible & near}
        inputs: dict[str, dict[str, Any]] = {
            kind: {
                "attention_mask": additive_mask(visible[kind], hidden.dtype),
                "position_embeddings": self.transformer.rotary_emb(hidden, arrangement.positions, kind),
            }
            for kind in set(self.config.layer_types)
        }
        return lambda layer, hidden: layer(hidden, **inputs[layer.attention_type])
