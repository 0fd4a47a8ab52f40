"""Eq. 1: from passages to rows, and from a backbone's vectors for those to Hp, Hq and Ha."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from allennlp.common import Registrable
from allennlp.common.checks import ConfigurationError
from allennlp.common.util import is_global_primary

from dcmn_plugin.backbones.adapters import is_adapter
from dcmn_plugin.backbones.rows import Backbone, Encoded
from dcmn_plugin.data.passage import Passage
from dcmn_plugin.encoding.gathering import gather_questions
from dcmn_plugin.encoding.layouts import Layout, PlacedQuestion, rows_of
from dcmn_plugin.encoding.long_passages import Attempt, ScoreSearch, Search, VectorSearch, arrange
from dcmn_plugin.encoding.overlap import OverlapEmbedding
from dcmn_plugin.encoding.standardiser import Standardiser, by_own_statistics
from dcmn_plugin.modules import EncodedQuestions

SAVED_ENCODER_FOLDER = "encoder"


class Embedder(torch.nn.Module, Registrable):
    default_implementation = "transformer"
    # Whether its `EncodedQuestions` have `option_scores`.
    scores_options = False

    def get_output_dim(self) -> int:
        raise NotImplementedError

    def check(self, passage: Passage) -> None:
        """Raise an `InputError` if this embedder cannot take the passage."""

    def forward(self, passages: list[Passage]) -> EncodedQuestions:
        raise NotImplementedError

    def pretrained_weights(self) -> dict[str, torch.Tensor]:
        """By name, those that come from a published model's files. Checkpoints skip any that stay frozen."""
        return {}

    def embed_excerpts(self, excerpts: Sequence[Sequence[Passage]]) -> EncodedQuestions:
        """Read each option beside a passage of its own. Only `reencode_selection` needs this.

        `excerpts` has a passage for each option of each question, and each holds just that question.
        """
        raise NotImplementedError


class RowEmbedder(Embedder):
    """A subclass sets these attributes. Training leaves the tokenizer and `config` in the run's folder."""

    layout: Layout
    backbone: Backbone
    config: Any
    standardiser: Standardiser | None
    overlap: OverlapEmbedding | None

    def __init__(self, window_tokens: int, serialization_dir: str | None) -> None:
        super().__init__()
        if window_tokens < 1:
            raise ConfigurationError(f"window_tokens must be at least 1, not {window_tokens}")
        self._window_tokens, self._run_folder = window_tokens, serialization_dir

    def get_output_dim(self) -> int:
        return self.config.get_text_config().hidden_size

    def check(self, passage: Passage) -> None:
        self.layout.check(passage)

    def pretrained_weights(self) -> dict[str, torch.Tensor]:
        named = self.named_parameters(remove_duplicate=False)
        return {name: each for name, each in named if not (is_adapter(name) or name.startswith("overlap."))}

    def before_training(self) -> None:
        self.save_settings()

    def save_settings(self) -> None:
        if self._run_folder and is_global_primary():
            for part in self.layout.tokenizer.pretrained, self.config:
                part.save_pretrained(Path(self._run_folder, SAVED_ENCODER_FOLDER))

    def forward(self, passages: list[Passage]) -> EncodedQuestions:
        standing: list[Attempt] = []
        search: Search = (
            ScoreSearch(self.layout, self._encode, standing)
            if self.scores_options
            # A long passage's windows are no fair sample of the batch, so they must not fit the standardiser.
            else VectorSearch(self.layout, partial(self._embed, may_fit=False))
        )
        questions = arrange(passages, self.layout, search, self._window_tokens)
        # A search keeps no gradients.
        return self._embed(questions, standing=() if self.training else standing)

    def embed_excerpts(self, excerpts: Sequence[Sequence[Passage]]) -> EncodedQuestions:
        # Options that chose the same sentences share one reading.
        distinct = {(each.text, each.questions): each for of_question in excerpts for each in of_question}
        sources = {key: self.layout.arrange(excerpt)[0] for key, excerpt in distinct.items()}
        questions = []
        for of_question in excerpts:
            own = [sources[each.text, each.questions] for each in of_question]
            options = [reading.options[index] for index, reading in enumerate(own)]
            questions.append(replace(own[0], options=options, truncated=any(each.truncated for each in own)))
        return self._embed(questions, list(sources.values()))

    def _encode(self, questions: list[PlacedQuestion], sources: Sequence[PlacedQuestion] = ()) -> Encoded:
        """Where `questions` mix options from several arrangements, `sources` are those arrangements."""
        if self.overlap is not None:
            self.overlap(sources or questions)
        return self.backbone.encode(rows_of(questions))

    def _embed(
        self,
        questions: list[PlacedQuestion],
        sources: Sequence[PlacedQuestion] = (),
        may_fit: bool = True,
        standing: Sequence[Attempt] = (),
    ) -> EncodedQuestions:
        known = {each.placed.options[0].row: each.encoded for each in standing}
        if unread := [each for each in questions if each.options[0].row not in known]:
            known |= zip(rows_of(unread), self._encode(unread, sources).by_row(), strict=True)
        by_row, scores = zip(*map(known.__getitem__, rows_of(questions)), strict=True)
        # A model that answers untrained has no training batch to take statistics from.
        vectors = torch.cat(list(map(by_own_statistics, by_row)) if self.scores_options else by_row)
        standardised = vectors if self.standardiser is None else self.standardiser(vectors, may_fit)
        return gather_questions(questions, standardised, torch.stack(scores) if self.scores_options else None)
