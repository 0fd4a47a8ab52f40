"""The families that add an embedding of each token's position to its word's."""

from collections.abc import Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor
from torch.nn import Module

from dcmn_plugin.backbones.encoders.encoder import Arrangement, Encoder, Step, additive_mask


class BertEncoder(Encoder):
    # The pooler is never used, and distributed training stops on unused parameters.
    build_options: ClassVar[dict[str, Any]] = {"add_pooling_layer": False}

    @property
    def first_position(self) -> int:
        return 0

    @property
    def window(self) -> int:
        return super().window - self.first_position

    def embed(self, words: Tensor, arrangement: Arrangement) -> Tensor:
        return self.transformer.embeddings(
            inputs_embeds=words,
            position_ids=arrangement.positions + self.first_position,
            token_type_ids=torch.clamp(arrangement.segments, max=self.config.type_vocab_size - 1),
        )

    def step(self, hidden: Tensor, arrangement: Arrangement) -> Step:
        mask = additive_mask(arrangement.visible, hidden.dtype)
        return lambda layer, hidden: layer(hidden, mask)


class RobertaEncoder(BertEncoder):
    @property
    def first_position(self) -> int:
        return self.config.pad_token_id + 1


class AlbertEncoder(BertEncoder):
    @property
    def layers(self) -> Sequence[Module]:
        groups, depth = self.transformer.encoder.albert_layer_groups, self.config.num_hidden_layers
        return [groups[index * len(groups) // depth] for index in range(depth)]

    def embed(self, words: Tensor, arrangement: Arrangement) -> Tensor:
        return self.transformer.encoder.embedding_hidden_mapping_in(super().embed(words, arrangement))


class ElectraEncoder(BertEncoder):
    build_options: ClassVar[dict[str, Any]] = {}

    def embed(self, words: Tensor, arrangement: Arrangement) -> Tensor:
        widen = getattr(self.transformer, "embeddings_project", torch.nn.Identity())
        return widen(super().embed(words, arrangement))


class DistilBertEncoder(BertEncoder):
    build_options: ClassVar[dict[str, Any]] = {}

    @property
    def layers(self) -> Sequence[Module]:
        return self.transformer.transformer.layer

    def embed(self, words: Tensor, arrangement: Arrangement) -> Tensor:
        return self.transformer.embeddings(None, words, arrangement.positions)
