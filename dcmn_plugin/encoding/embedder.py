"""Eq. 1: passages in, the encoder's vectors for each passage, question and option out."""

from functools import partial
from typing import Self

from allennlp.common import Lazy
from allennlp.common.checks import ConfigurationError

from dcmn_plugin.backbones.adapters import Lora
from dcmn_plugin.backbones.chat import ChatModel, check_chat_model
from dcmn_plugin.backbones.loading import load_encoder
from dcmn_plugin.backbones.pretrained import fetch, load_tokenizer
from dcmn_plugin.backbones.readout import T5Decoder
from dcmn_plugin.backbones.stack import Plan, Stack
from dcmn_plugin.encoding.layouts import Layout, PromptLayout, TextTokenizer
from dcmn_plugin.encoding.layouts.prompt import ChatLayout
from dcmn_plugin.encoding.overlap import OverlapEmbedding
from dcmn_plugin.encoding.row_embedder import Embedder, RowEmbedder
from dcmn_plugin.encoding.standardiser import Standardiser


@Embedder.register("transformer")
class TransformerEmbedder(RowEmbedder):
    """A pretrained encoder that reads text as `layout` arranges it. docs/configs.md has the arguments.

    `serialization_dir` and `saved_encoder` are not for configs. Training leaves the tokenizer and the
    encoder's settings in the first, and loading an archive names them as the second.
    """

    backbone: Stack

    def __init__(
        self,
        model_name: str,
        layout: Lazy[Layout],
        frozen: bool = False,
        max_length: int | None = None,
        dropout: float | None = None,
        train_word_embeddings: bool = True,
        mark_overlap: bool = False,
        tokens_per_pass: int | None = None,
        serialization_dir: str | None = None,
        saved_encoder: str | None = None,
        train_top_layers: int | None = None,
        bf16: bool | str = False,
        gradient_checkpointing: bool = False,
        window_tokens: int = 512,
        readout: bool = False,
        low_precision: bool = False,
        lora: Lora | None = None,
    ) -> None:
        super().__init__(window_tokens, serialization_dir)
        top_layers = 0 if frozen and train_top_layers is None and not lora else train_top_layers
        if bf16 not in (True, False, "auto"):
            raise ConfigurationError(f"bf16 must be true, false or 'auto', not {bf16!r}")
        if top_layers == 0 and lora:
            raise ConfigurationError("lora needs layers to adapt, and train_top_layers is 0")
        if top_layers == 0 and mark_overlap:
            raise ConfigurationError("mark_overlap changes the encoder's input, so it needs frozen: false")
        source = None if saved_encoder or not (readout or low_precision) else fetch(model_name)
        folder = saved_encoder or source or model_name
        self.encoder = load_encoder(folder, saved_encoder is None, dropout)
        self.config, tokenizer = self.encoder.config, TextTokenizer(load_tokenizer(folder))

        window = self.encoder.window
        if max_length is not None and not 0 < max_length <= window:
            raise ConfigurationError(f"max_length must be from 1 to {window} for {model_name}")
        self.layout = layout.construct(tokenizer=tokenizer, max_length=max_length or window)
        if readout and not isinstance(self.layout, PromptLayout):
            raise ConfigurationError("readout needs the prompt layout")
        loaded = None if saved_encoder else self.encoder
        self.decoder = T5Decoder(folder, loaded, tokenizer.letters()) if readout else None

        self.frozen, self.scores_options, self.trains_in_half = frozen, readout, bool(bf16)
        plan = Plan(top_layers, tokens_per_pass, bf16, low_precision, lora, **self.layout.backbone_settings)
        self.backbone = Stack(self.encoder, self.decoder, plan, source)
        self.encoder.gradient_checkpointing = gradient_checkpointing
        self.encoder.word_embeddings.requires_grad_(train_word_embeddings and top_layers is None and not lora)
        is_fitted = (frozen or top_layers == 0) and not readout
        self.standardiser = Standardiser(self.get_output_dim()) if is_fitted else None
        self.overlap = OverlapEmbedding(self.encoder.word_embeddings.embedding_dim) if mark_overlap else None
        if self.overlap is not None:
            self.overlap.requires_grad_(top_layers is None)
        self.train()

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.backbone.train(mode)
        self.layout.shuffles_options = mode and self.backbone.plan.lora is not None
        return self

    def before_training(self) -> None:
        super().before_training()
        self.backbone.before_training(self._run_folder)


INSTRUCTION = "Read the article, and answer the question with the letter of the best option.\n\nArticle:"


@Embedder.register("chat")
class ChatEmbedder(RowEmbedder):
    """A chat model, which also scores the options. Only adapters train. docs/configs.md has the arguments."""

    backbone: ChatModel
    scores_options = True

    def __init__(
        self,
        model_name: str,
        instruction: str = INSTRUCTION,
        max_length: int = 4096,
        window_tokens: int = 1024,
        serialization_dir: str | None = None,
        saved_encoder: str | None = None,
        lora: Lora | None = None,
        gradient_checkpointing: bool = False,
    ) -> None:
        super().__init__(window_tokens, serialization_dir)
        check = partial(check_chat_model, model_name=model_name)
        check(folder := saved_encoder or fetch(model_name, check))
        tokenizer = TextTokenizer(load_tokenizer(folder))
        self.backbone = ChatModel(folder, saved_encoder is None, tokenizer.letters(), lora)
        if gradient_checkpointing:
            self.backbone.transformer.activation_checkpointing_enable()
        self.config, self.standardiser, self.overlap = self.backbone.config, None, None
        window = getattr(self.config.get_text_config(), "max_position_embeddings", max_length)
        self.layout = ChatLayout(tokenizer, min(max_length, window), instruction)

    def train(self, mode: bool = True) -> Self:
        self.layout.shuffles_options = mode and self.backbone.has_adapters
        return super().train(mode)
