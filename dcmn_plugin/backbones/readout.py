"""An instruction-tuned model's own answer: how likely it is to begin its reply with each option's letter."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import torch
from allennlp.common.checks import ConfigurationError
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForSeq2SeqLM
from transformers.initialization import no_init_weights

from dcmn_plugin.backbones.pretrained import load_config, load_pretrained
from dcmn_plugin.backbones.rows import Backbone, Encoded, Row
from dcmn_plugin.modules.tokens import hide

T5_TYPES = ("t5", "mt5")


class T5Decoder(torch.nn.Module):
    """The decoder's first step, for the tokens in `letters` alone. It is never trained.

    With no `loaded` encoder, the caller must load the weights.
    """

    def __init__(self, model_name: str, loaded: Any, letters: list[int]) -> None:
        super().__init__()
        config = load_config(model_name)
        if config.model_type not in T5_TYPES:
            raise ConfigurationError(f"readout needs a T5 model, and {model_name} is a {config.model_type}")
        config.is_encoder_decoder = True  # an archive holds the settings of the encoder alone
        if loaded is not None:
            whole = load_pretrained(AutoModelForSeq2SeqLM, model_name, config=config, dtype=torch.float32)
            # Or the file would stay mapped twice, which counts against a cap on addresses.
            loaded.transformer.load_state_dict(whole.encoder.state_dict(), assign=True)
        else:
            with no_init_weights():
                whole = AutoModelForSeq2SeqLM.from_config(config, dtype=torch.float32)
        self.config = config
        self.layers, self.norm = whole.decoder.block, whole.decoder.final_layer_norm
        for layer in self.layers:  # a lone token attends to itself whatever its query and key
            del layer.layer[0].SelfAttention.q, layer.layer[0].SelfAttention.k
            across = layer.layer[1].EncDecAttention
            across.k.is_read_directly = across.v.is_read_directly = True  # by `_attend`, so never sharded
        first = getattr(config, "decoder_start_token_id", None) or 0
        scale = config.d_model**-0.5 if getattr(config, "scale_decoder_outputs", False) else 1.0
        self.start = torch.nn.Parameter(whole.decoder.embed_tokens.weight[first].detach().clone())
        self.letters = torch.nn.Parameter(whole.lm_head.weight[letters].detach() * scale)
        self.requires_grad_(False)

    def train(self, mode: bool = True) -> Self:
        return super().train(False)

    # For one token, casting the weights would cost a CPU more than half precision saves.
    @torch.autocast("cpu", enabled=False)
    def forward(self, vectors: list[Tensor]) -> Tensor:
        """The encoder's vectors for each row → (rows, letters)"""
        encoded = pad_sequence(vectors, batch_first=True).to(self.start.dtype)
        mask = pad_sequence(
            [each.new_ones(len(each), dtype=torch.bool) for each in vectors], batch_first=True
        )
        hidden = self.start.expand(len(vectors), -1)
        for itself, across, feed_forward in (layer.layer for layer in self.layers):
            hidden = hidden + itself.SelfAttention.o(itself.SelfAttention.v(itself.layer_norm(hidden)))
            hidden = hidden + _attend(across.EncDecAttention, across.layer_norm(hidden), encoded, mask)
            hidden = feed_forward(hidden)
        return self.norm(hidden) @ self.letters.T


def _attend(attention: Any, hidden: Tensor, encoded: Tensor, mask: Tensor) -> Tensor:
    """With one query, it is far cheaper to project that and the result than every token of `encoded`."""
    keys, values = (each.weight.unflatten(0, (attention.n_heads, -1)) for each in (attention.k, attention.v))
    # (rows, heads, hidden)
    queries = torch.einsum("rnd,ndh->rnh", attention.q(hidden).unflatten(1, (attention.n_heads, -1)), keys)
    attended = hide(queries @ encoded.mT, mask[:, None]).softmax(dim=-1) @ encoded
    return attention.o(torch.einsum("rnh,ndh->rnd", attended, values).flatten(1))


@dataclass
class Readout:
    below: Backbone
    decoder: Callable[[list[Tensor]], Tensor]

    def encode(self, rows: Sequence[Row]) -> Encoded:
        encoded = self.below.encode(rows)
        return encoded._replace(option_scores=self.decoder(encoded.vectors))
