from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import torch
from allennlp.common.checks import ConfigurationError
from torch import Tensor
from torch.nn import Module, ModuleList
from torch.utils.checkpoint import checkpoint
from transformers import AutoModel, PreTrainedConfig

from dcmn_plugin.backbones.encoders.onednn_linear import ONEDNN_IS_FASTER, use_onednn
from dcmn_plugin.backbones.pretrained import load_pretrained
from dcmn_plugin.backbones.rows import Arrangement

# Relative positions set no limit on length; this one bounds the cost of attention.
RELATIVE_WINDOW = 2048

Step = Callable[[Any, Tensor], Tensor]


class Encoder(Module):
    """One family of models, run a layer at a time.

    Most families' own forward passes count positions by index, and none can start part-way up.
    With no `model_name`, the caller must load the weights.
    """

    auto_class: ClassVar[Any] = AutoModel
    build_options: ClassVar[dict[str, Any]] = {}
    # Whether its values fit fp16, for cards without bf16.
    allows_fp16: ClassVar[bool] = True

    def __init__(self, config: PreTrainedConfig, model_name: str | None) -> None:
        super().__init__()
        for key in ("hidden_act", "dense_act_fn"):
            if getattr(config, key, None) == "gelu_new":
                setattr(config, key, "gelu_pytorch_tanh")  # the same function, in one kernel
        options = {"dtype": torch.float32, **self.build_options}
        self.transformer: Any = (
            self.auto_class.from_config(config, **options)
            if model_name is None
            else load_pretrained(self.auto_class, model_name, config=config, **options)
        )
        if ONEDNN_IS_FASTER:
            use_onednn(self.transformer)
        self.gradient_checkpointing = False
        self._has_fused_attention = self.config._attn_implementation == "sdpa"

    @property
    def config(self) -> PreTrainedConfig:
        return self.transformer.config

    @property
    def window(self) -> int:
        """The number of positions."""
        return self.config.max_position_embeddings

    @property
    def word_embeddings(self) -> torch.nn.Embedding:
        return self.transformer.get_input_embeddings()

    @property
    def layers(self) -> Sequence[Module]:
        return self.transformer.encoder.layer

    @property
    def ending(self) -> Sequence[Module]:
        """What follows the last layer."""
        return ()

    @property
    def depth(self) -> int:
        return len(self.layers)

    def split(self, top_layers: int | None) -> tuple[ModuleList, int]:
        """The modules to train, and how many frozen layers lie below them. None trains everything."""
        if not top_layers:
            return (ModuleList([self]), 0) if top_layers is None else (ModuleList(), self.depth)
        if not 0 < top_layers < self.depth:
            raise ConfigurationError(f"train_top_layers must be from 0 to {self.depth - 1} for this encoder")
        frozen, trained = list(self.layers)[:-top_layers], list(self.layers)[-top_layers:]
        if set(frozen) & set(trained):
            raise ConfigurationError(
                f"train_top_layers cannot work with {self.config.model_type}: its layers share their weights"
            )
        return ModuleList([*trained, *self.ending]), len(frozen)

    def fuse_attention(self, fused: bool) -> None:
        """Until the next call, since gradient checkpointing runs the layers again."""
        if self._has_fused_attention:
            self.config._attn_implementation = "sdpa" if fused else "eager"

    def embed(self, words: Tensor, arrangement: Arrangement) -> Tensor:
        """Word embeddings → the first layer's input."""
        raise NotImplementedError

    def step(self, hidden: Tensor, arrangement: Arrangement) -> Step:
        """Prepare what all layers share, and return the function that runs one of them."""
        raise NotImplementedError

    def forward(
        self,
        vectors: Tensor,
        arrangement: Arrangement,
        start: int = 0,
        stop: int | None = None,
        recompute: bool = False,
    ) -> Tensor:
        """Run `layers[start:stop]` on (rows, tokens, hidden), which are word embeddings if `start` is 0."""
        hidden = vectors if start else self.embed(vectors, arrangement)
        step = self.step(hidden, arrangement)
        recompute = (recompute or self.gradient_checkpointing) and torch.is_grad_enabled()
        for layer in list(self.layers)[start:stop]:
            hidden = (
                checkpoint(step, layer, hidden, use_reentrant=False) if recompute else step(layer, hidden)
            )
        for module in self.ending if stop is None else ():
            hidden = module(hidden)
        return hidden


def additive_mask(visible: Tensor, dtype: torch.dtype) -> Tensor:
    """Eager attention adds the mask to its scores, so a boolean mask would be right only under SDPA."""
    return hide_scores(torch.zeros_like(visible, dtype=dtype)[:, None], visible)


def hide_scores(scores: Tensor, visible: Tensor) -> Tensor:
    """scores: (rows, heads, tokens, tokens)"""
    return scores.masked_fill(~visible[:, None], torch.finfo(scores.dtype).min)
