"""Pretrained transformers behind one call that takes position ids and an attention mask."""

from typing import Any

import torch
from allennlp.common.checks import ConfigurationError
from torch import Tensor
from transformers import AutoConfig, AutoModel, PreTrainedConfig, T5EncoderModel
from transformers.initialization import no_init_weights


class Encoder(torch.nn.Module):
    """A subclass builds one family of models. With no `model_name`, the caller must load the weights."""

    transformer: Any
    window: int

    @property
    def config(self) -> PreTrainedConfig:
        return self.transformer.config

    @property
    def word_embeddings(self) -> torch.nn.Embedding:
        return self.transformer.get_input_embeddings()

    def forward(self, embedded: Tensor, positions: Tensor, segments: Tensor, visible: Tensor) -> Tensor:
        """
        embedded: (rows, tokens, hidden) word embeddings
        positions, segments: (rows, tokens)
        visible: (rows, tokens, tokens), true where the first token may attend to the second
        Returns the last layer, (rows, tokens, hidden).
        """
        raise NotImplementedError


class BertEncoder(Encoder):
    def __init__(self, config: PreTrainedConfig, model_name: str | None) -> None:
        super().__init__()
        self.window = config.max_position_embeddings
        # The pooler is never used, and distributed training stops on unused parameters.
        options = {"add_pooling_layer": False} if config.model_type == "bert" else {}
        if model_name is None:
            self.transformer = AutoModel.from_config(config, dtype=torch.float32, **options)
        else:
            self.transformer = AutoModel.from_pretrained(
                model_name, config=config, dtype=torch.float32, **options
            )

    def forward(self, embedded: Tensor, positions: Tensor, segments: Tensor, visible: Tensor) -> Tensor:
        has_segments = getattr(self.config, "type_vocab_size", 0) > 1
        return self.transformer(
            inputs_embeds=embedded,
            position_ids=positions,
            attention_mask=_additive_mask(visible, embedded.dtype),
            **({"token_type_ids": segments} if has_segments else {}),
        ).last_hidden_state


class T5Encoder(Encoder):
    """T5 without its decoder. Its own forward pass counts positions by index, so we run its blocks."""

    # Relative positions set no limit; this one bounds the cost of attention.
    window = 2048

    def __init__(self, config: PreTrainedConfig, model_name: str | None) -> None:
        super().__init__()
        if config.dense_act_fn == "gelu_new":
            config.dense_act_fn = "gelu_pytorch_tanh"  # the same function, in one kernel
        if model_name is None:
            model = T5EncoderModel(config)
        else:
            model = T5EncoderModel.from_pretrained(model_name, config=config, dtype=torch.float32)
        self.transformer = model.encoder

    def forward(self, embedded: Tensor, positions: Tensor, segments: Tensor, visible: Tensor) -> Tensor:
        stack = self.transformer
        attention = stack.block[0].layer[0].SelfAttention
        buckets = attention._relative_position_bucket(
            positions[:, None, :] - positions[:, :, None],
            num_buckets=attention.relative_attention_num_buckets,
            max_distance=attention.relative_attention_max_distance,
        )
        # (rows, heads, tokens, tokens)
        bias = attention.relative_attention_bias(buckets).permute(0, 3, 1, 2).contiguous()
        bias = bias.masked_fill(~visible[:, None], torch.finfo(bias.dtype).min)
        hidden = stack.dropout(embedded)
        for block in stack.block:
            hidden = block(hidden, position_bias=bias)[0]
        return stack.dropout(stack.final_layer_norm(hidden))


FAMILIES: dict[str, type[BertEncoder | T5Encoder]] = {
    "bert": BertEncoder,
    "distilbert": BertEncoder,
    "electra": BertEncoder,
    "t5": T5Encoder,
}


def load_encoder(model_name: str, load_weights: bool = True, dropout: float | None = None) -> Encoder:
    """`dropout` replaces every dropout rate in the encoder's own config."""
    config = AutoConfig.from_pretrained(model_name)
    if config.model_type not in FAMILIES:
        raise ConfigurationError(
            f"{model_name} is a {config.model_type} model; the supported types are {', '.join(FAMILIES)}"
        )
    if dropout is not None:
        rates = [key for key, rate in config.to_dict().items() if "dropout" in key and rate is not None]
        config.update(dict.fromkeys(rates, float(dropout)))
    family = FAMILIES[config.model_type]
    if load_weights:
        return family(config, model_name)
    with no_init_weights():
        return family(config, None)


def _additive_mask(visible: Tensor, dtype: torch.dtype) -> Tensor:
    """Eager attention adds the mask to its scores, so a boolean mask would be right only under SDPA."""
    return torch.zeros_like(visible, dtype=dtype).masked_fill(~visible, torch.finfo(dtype).min)[:, None]
