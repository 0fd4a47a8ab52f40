"""Eq. 1: passages in, the encoder's vectors for each passage, question and option out."""

import os
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import Self

import torch
from allennlp.common import Lazy, Registrable
from allennlp.common.checks import ConfigurationError
from allennlp.common.util import is_global_primary
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoTokenizer

from dcmn_plugin.data.layouts import Layout, Row, TextTokenizer, rows_of
from dcmn_plugin.data.passage import Passage
from dcmn_plugin.modules.encoders import load_encoder
from dcmn_plugin.modules.overlap_embedding import OverlapEmbedding
from dcmn_plugin.modules.row_batches import gather_questions, group_rows, pad, visibility
from dcmn_plugin.modules.standardiser import Standardiser
from dcmn_plugin.modules.tokens import EncodedQuestions
from dcmn_plugin.modules.vector_store import VectorStore

SAVED_ENCODER_FOLDER = "encoder"
VECTOR_STORE_VARIABLE = "DCMN_VECTOR_STORE"
GPU_TOKENS_PER_PASS = 16384


class Embedder(torch.nn.Module, Registrable):
    default_implementation = "transformer"

    def get_output_dim(self) -> int:
        raise NotImplementedError

    def check(self, passage: Passage) -> None:
        """Raise an `InputError` if this embedder cannot take the passage."""

    def forward(self, passages: list[Passage]) -> EncodedQuestions:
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
    ) -> None:
        super().__init__()
        if frozen and mark_overlap:
            raise ConfigurationError("mark_overlap changes the encoder's input, so it needs frozen: false")
        self.encoder = load_encoder(saved_encoder or model_name, saved_encoder is None, dropout)
        tokenizer = AutoTokenizer.from_pretrained(saved_encoder or model_name)
        if serialization_dir and not saved_encoder and is_global_primary():
            tokenizer.save_pretrained(Path(serialization_dir, SAVED_ENCODER_FOLDER))
            self.encoder.config.save_pretrained(Path(serialization_dir, SAVED_ENCODER_FOLDER))

        window = self.encoder.window
        if max_length is not None and not 0 < max_length <= window:
            raise ConfigurationError(f"max_length must be from 1 to {window} for {model_name}")
        self.layout = layout.construct(tokenizer=TextTokenizer(tokenizer), max_length=max_length or window)

        self.frozen = frozen
        self.encoder.requires_grad_(not frozen)
        self.encoder.word_embeddings.requires_grad_(train_word_embeddings and not frozen)
        self.standardiser = Standardiser(self.get_output_dim()) if frozen else None
        self.overlap = OverlapEmbedding(self.encoder.word_embeddings.embedding_dim) if mark_overlap else None
        self._tokens_per_pass = tokens_per_pass
        self._serialization_dir = serialization_dir
        lasting_store = os.environ.get(VECTOR_STORE_VARIABLE)
        self._store = VectorStore(lasting_store, self.encoder) if lasting_store else None
        self.train()

    def get_output_dim(self) -> int:
        return self.encoder.config.hidden_size

    def check(self, passage: Passage) -> None:
        self.layout.check(passage)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.encoder.train(mode and not self.frozen)
        return self

    def forward(self, passages: list[Passage]) -> EncodedQuestions:
        questions = [question for passage in passages for question in self.layout.arrange(passage)]
        rows = rows_of(questions)
        marks = None if self.overlap is None else self.overlap(questions)
        by_row = self._recall_or_encode(rows) if self.frozen else self._encode(rows, marks)
        vectors = torch.cat([by_row[row] for row in rows])
        if self.standardiser is not None:
            vectors = self.standardiser(vectors)
        return gather_questions(questions, rows, vectors)

    @property
    def _device(self) -> torch.device:
        return self.encoder.word_embeddings.weight.device

    def _encode(self, rows: list[Row], marks: dict[Row, Tensor] | None = None) -> dict[Row, Tensor]:
        device = self._device
        # One row keeps a CPU busy, and there padding would only add work.
        max_tokens = self._tokens_per_pass or (1 if device.type == "cpu" else GPU_TOKENS_PER_PASS)
        by_row = {}
        for group in group_rows(rows, max_tokens):
            embedded = self.encoder.word_embeddings(pad([row.token_ids for row in group], device))
            if marks is not None:
                embedded = embedded + pad_sequence([marks[row] for row in group], batch_first=True)
            positions = pad([row.positions for row in group], device)
            segments = pad([row.segments for row in group], device)
            encoded = self.encoder(embedded, positions, segments, visibility(group, device))
            by_row.update({row: vectors[: len(row)] for row, vectors in zip(group, encoded, strict=True)})
        return by_row

    def _recall_or_encode(self, rows: list[Row]) -> dict[Row, Tensor]:
        if self._store is None and self.training:
            self._store = self._store_for_this_run()
        store = self._store
        by_row = {row: found for row in rows if store and (found := store.get(row)) is not None}
        for row, vectors in self._encode([row for row in rows if row not in by_row]).items():
            # Rounded whether stored or not, so that a store never changes a result.
            by_row[row] = vectors.half()
            if store:
                store.put(row, by_row[row])
        return {row: vectors.to(self._device) for row, vectors in by_row.items()}

    def _store_for_this_run(self) -> VectorStore:
        """Removed when the process ends. One that a killed run leaves behind serves `--recover`."""
        folder = Path(self._serialization_dir, "vectors") if self._serialization_dir else tempfile.mkdtemp()
        store = VectorStore(folder, self.encoder)
        weakref.finalize(store, shutil.rmtree, folder, ignore_errors=True)
        return store
