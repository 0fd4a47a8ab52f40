"""Eq. 1: passages in, the encoder's vectors for each passage, question and option out."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

import torch
from allennlp.common import Lazy, Registrable
from allennlp.common.checks import ConfigurationError
from allennlp.common.util import is_global_primary
from transformers import AutoTokenizer

from dcmn_plugin.data.layouts import Layout, PlacedQuestion, TextTokenizer, rows_of
from dcmn_plugin.data.passage import Passage
from dcmn_plugin.modules.encoders import ExportedEncoder, load_encoder
from dcmn_plugin.modules.long_passages import WindowedLayout
from dcmn_plugin.modules.overlap_embedding import OverlapEmbedding
from dcmn_plugin.modules.part_way_selection import hide_dropped, kept_indices, put_back
from dcmn_plugin.modules.row_batches import gather_questions
from dcmn_plugin.modules.row_encoder import RowEncoder
from dcmn_plugin.modules.standardiser import Standardiser
from dcmn_plugin.modules.tokens import EncodedQuestions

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
        if isinstance(self.encoder, ExportedEncoder) and top_layers:
            top_layers = None  # a graph runs whole
        tokenizer = AutoTokenizer.from_pretrained(saved_encoder or model_name)
        if serialization_dir and not saved_encoder and is_global_primary():
            tokenizer.save_pretrained(Path(serialization_dir, SAVED_ENCODER_FOLDER))
            self.encoder.config.save_pretrained(Path(serialization_dir, SAVED_ENCODER_FOLDER))

        window = self.encoder.window
        if max_length is not None and not 0 < max_length <= window:
            raise ConfigurationError(f"max_length must be from 1 to {window} for {model_name}")
        self.layout = layout.construct(tokenizer=TextTokenizer(tokenizer), max_length=max_length or window)

        self.frozen = frozen
        self._encode_rows = RowEncoder(
            self.encoder, top_layers, self.layout.shared_layers, tokens_per_pass, bf16, serialization_dir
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
        self._encode_rows.train(mode)
        return self

    def forward(self, passages: list[Passage]) -> EncodedQuestions:
        return self._embed(WindowedLayout(self.layout, self._embed, self._window_tokens).arrange(passages))

    def embed_excerpts(self, excerpts: Sequence[Sequence[Passage]]) -> EncodedQuestions:
        # Options that chose the same sentences share one reading.
        distinct = dict.fromkeys(excerpt for of_question in excerpts for excerpt in of_question)
        readings = {excerpt: self.layout.arrange(excerpt)[0] for excerpt in distinct}
        questions = []
        for of_question in excerpts:
            own = [readings[excerpt] for excerpt in of_question]
            options = [reading.options[index] for index, reading in enumerate(own)]
            questions.append(replace(own[0], options=options))
        return self._embed(questions, list(readings.values()))

    def _embed(
        self, questions: list[PlacedQuestion], readings: list[PlacedQuestion] | None = None
    ) -> EncodedQuestions:
        """Where `questions` mix options from several arrangements, `readings` are those arrangements."""
        rows = rows_of(questions)
        by_row = self._encode_rows(rows, {} if self.overlap is None else self.overlap(readings or questions))
        vectors = torch.cat([by_row[row] for row in rows])
        if not self.layout.kept_sentences:
            return gather_questions(questions, rows, self._standardise(vectors))
        kept = kept_indices(vectors)
        vectors = put_back(self._standardise(vectors[kept]), kept, len(vectors))
        return hide_dropped(gather_questions(questions, rows, vectors))

    def _standardise(self, vectors: torch.Tensor) -> torch.Tensor:
        return vectors if self.standardiser is None else self.standardiser(vectors)
