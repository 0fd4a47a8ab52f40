"""Eq. 1: passages in, the encoder's vectors for each passage, question and option out."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

import torch
from allennlp.common import Lazy, Registrable
from allennlp.common.checks import ConfigurationError
from allennlp.common.util import is_global_primary
from transformers import AutoTokenizer

from dcmn_plugin.backbones.loading import load_encoder
from dcmn_plugin.backbones.stack import Stack
from dcmn_plugin.data.passage import Passage
from dcmn_plugin.encoding.gathering import gather_questions
from dcmn_plugin.encoding.layouts import Layout, PlacedQuestion, TextTokenizer, rows_of
from dcmn_plugin.encoding.long_passages import WindowedLayout
from dcmn_plugin.encoding.overlap_embedding import OverlapEmbedding
from dcmn_plugin.encoding.standardiser import Standardiser
from dcmn_plugin.modules import EncodedQuestions

SAVED_ENCODER_FOLDER = "encoder"


class Embedder(torch.nn.Module, Registrable):
    default_implementation = "transformer"

    def get_output_dim(self) -> int:
        raise NotImplementedError

    def check(self, passage: Passage) -> None:
        """Raise an `InputError` if this embedder cannot take the passage."""

    def forward(self, passages: list[Passage]) -> EncodedQuestions:
        raise NotImplementedError

    def embed_excerpts(self, excerpts: Sequence[Sequence[Passage]]) -> EncodedQuestions:
        """Read each option beside a passage of its own. Only `reencode_selection` needs this.

        `excerpts` has a passage for each option of each question, and each holds just that question.
        """
        raise NotImplementedError


@Embedder.register("transformer")
class TransformerEmbedder(Embedder):
    """A pretrained encoder that reads text as `layout` arranges it. docs/configs.md has the arguments.

    `serialization_dir` and `saved_encoder` are not for configs. Training leaves the tokenizer and the
    encoder's settings in the first, and loading an archive names them as the second.
    """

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
        bf16: bool = False,
        gradient_checkpointing: bool = False,
        window_tokens: int = 512,
    ) -> None:
        super().__init__()
        if window_tokens < 1:
            raise ConfigurationError(f"window_tokens must be at least 1, not {window_tokens}")
        self._window_tokens = window_tokens
        top_layers = 0 if frozen and train_top_layers is None else train_top_layers
        if top_layers == 0 and mark_overlap:
            raise ConfigurationError("mark_overlap changes the encoder's input, so it needs frozen: false")
        self.encoder = load_encoder(saved_encoder or model_name, saved_encoder is None, dropout)
        tokenizer = TextTokenizer(AutoTokenizer.from_pretrained(saved_encoder or model_name))
        self._run_folder = serialization_dir

        window = self.encoder.window
        if max_length is not None and not 0 < max_length <= window:
            raise ConfigurationError(f"max_length must be from 1 to {window} for {model_name}")
        self.layout = layout.construct(tokenizer=tokenizer, max_length=max_length or window)

        self.frozen = frozen
        self.backbone = Stack(
            self.encoder,
            top_layers,
            tokenizer.closing[:1],
            tokens_per_pass,
            bf16,
            **self.layout.backbone_settings,
        )
        self.encoder.gradient_checkpointing = gradient_checkpointing
        self.encoder.word_embeddings.requires_grad_(train_word_embeddings and top_layers is None)
        self.standardiser = Standardiser(self.get_output_dim()) if frozen or top_layers == 0 else None
        self.overlap = OverlapEmbedding(self.encoder.word_embeddings.embedding_dim) if mark_overlap else None
        if self.overlap is not None:
            self.overlap.requires_grad_(top_layers is None)
        self.train()

    def get_output_dim(self) -> int:
        return self.encoder.config.hidden_size

    def check(self, passage: Passage) -> None:
        self.layout.check(passage)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.backbone.train(mode)
        return self

    def before_training(self) -> None:
        self.backbone.store_vectors(self._run_folder)
        if self._run_folder and is_global_primary():
            for part in self.layout.tokenizer.pretrained, self.encoder.config:
                part.save_pretrained(Path(self._run_folder, SAVED_ENCODER_FOLDER))

    def forward(self, passages: list[Passage]) -> EncodedQuestions:
        # A long passage's windows are no fair sample of the batch, so they must not fit the standardiser.
        embed_window = partial(self._embed, may_fit=False)
        return self._embed(WindowedLayout(self.layout, embed_window, self._window_tokens).arrange(passages))

    def embed_excerpts(self, excerpts: Sequence[Sequence[Passage]]) -> EncodedQuestions:
        # Options that chose the same sentences share one reading.
        distinct = {(each.text, each.questions): each for of_question in excerpts for each in of_question}
        readings = {key: self.layout.arrange(excerpt)[0] for key, excerpt in distinct.items()}
        questions = []
        for of_question in excerpts:
            own = [readings[each.text, each.questions] for each in of_question]
            options = [reading.options[index] for index, reading in enumerate(own)]
            questions.append(replace(own[0], options=options, truncated=any(each.truncated for each in own)))
        return self._embed(questions, list(readings.values()))

    def _embed(
        self, questions: list[PlacedQuestion], readings: Sequence[PlacedQuestion] = (), may_fit: bool = True
    ) -> EncodedQuestions:
        """Where `questions` mix options from several arrangements, `readings` are those arrangements."""
        if self.overlap is not None:
            self.overlap(readings or questions)
        vectors, kept = map(torch.cat, self.backbone.encode(rows_of(questions)))
        standardised = vectors if self.standardiser is None else self.standardiser(vectors, may_fit)
        return gather_questions(questions, standardised, kept)
