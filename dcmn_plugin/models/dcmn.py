"""DCMN+, and the plain head that the paper sets against it."""

from dataclasses import replace
from typing import Any, TypeVar

import torch
from allennlp.common import Lazy
from allennlp.common.checks import check_dimensions_match
from allennlp.data import Vocabulary
from allennlp.models import Model
from torch import Tensor

from dcmn_plugin.data import InputError, Passage
from dcmn_plugin.models.answering import questions_of
from dcmn_plugin.models.multiple_choice import MultipleChoiceModel
from dcmn_plugin.modules import (
    EncodedQuestions,
    Matcher,
    OptionInteraction,
    Selection,
    SentenceSelector,
    Tokens,
)


class LinearHead(torch.nn.Module):
    """Scores each option from its summary token and the mean of its own tokens."""

    def __init__(self, input_dim: int, dropout: float) -> None:
        super().__init__()
        self.dropout = torch.nn.Dropout(dropout)
        self.scorer = torch.nn.Linear(2 * input_dim, 1, bias=False)
        # A few hundred questions are too few to train random weights away.
        torch.nn.init.zeros_(self.scorer.weight)

    def forward(self, encoded: EncodedQuestions) -> Tensor:
        """(questions, options)"""
        features = torch.cat([encoded.summaries, encoded.options.mean()], dim=-1)
        return self.scorer(self.dropout(features))[..., 0]


Part = TypeVar("Part", SentenceSelector, OptionInteraction, Matcher)


@Model.register("dcmn")
class Dcmn(MultipleChoiceModel):
    """DCMN+ (Zhang et al. 2020). Any of its three parts can be left out.

    Without a matcher, an option is scored from the maxima over the tokens of Hp, Hq and Ho.
    With `reencode_selection`, each option's sentences are encoded again in place of the passage, as in the
    paper; otherwise their vectors are kept.
    Over an embedder that scores the options, it learns a correction to those scores.
    Three arguments depart from the paper, and are off by default:

    hidden_size: projects the vectors to this width after selection
    add_linear_head: adds the baseline's logit
    add_selection_score: adds a learned multiple of the option's best sentence score
    """

    def __init__(
        self,
        vocab: Vocabulary,
        sentence_selector: Lazy[SentenceSelector] | None = None,
        option_interaction: Lazy[OptionInteraction] | None = None,
        matcher: Lazy[Matcher] | None = None,
        dropout: float = 0.0,
        hidden_size: int | None = None,
        add_linear_head: bool = False,
        add_selection_score: bool = False,
        reencode_selection: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        encoder_dim = self.embedder.get_output_dim()
        width = hidden_size or encoder_dim
        self.sentence_selector = _build(sentence_selector, encoder_dim, "sentence_selector")
        self.projection = torch.nn.Linear(encoder_dim, width) if hidden_size else torch.nn.Identity()
        self.option_interaction = _build(option_interaction, width, "option_interaction")
        self.matcher = _build(matcher, width, "matcher")
        self.dropout = torch.nn.Dropout(dropout)
        matched_dim = 3 * width if self.matcher is None else self.matcher.get_output_dim()
        self.scorer = torch.nn.Linear(matched_dim, 1, bias=False)  # V
        if self.starts_trained:  # the correction is nothing at first
            torch.nn.init.zeros_(self.scorer.weight)
        self.linear_head = LinearHead(encoder_dim, dropout) if add_linear_head else None
        scores_selection = add_selection_score and self.sentence_selector is not None
        first_weight = torch.tensor(0.0 if self.starts_trained else 2.0)
        self.selection_weight = torch.nn.Parameter(first_weight) if scores_selection else None
        self.reencode_selection = reencode_selection

    def check(self, passage: Passage) -> None:
        super().check(passage)
        required = self.option_interaction and self.option_interaction.num_options
        for question in passage.questions:
            if required and len(question.options) != required:
                raise InputError(
                    f"this model's option_interaction takes exactly {required} options, "
                    f"not {len(question.options)}; the order_free one takes any number",
                    passage.source,
                )

    def read(self, passages: list[Passage]) -> tuple[EncodedQuestions, Tensor, Selection | None]:
        if not self.reencode_selection or self.sentence_selector is None:
            return super().read(passages)
        # Unless the scores learn or reach the logits, no gradient returns to the first reading.
        scores_learn = self.selection_weight is not None or bool(list(self.sentence_selector.parameters()))
        with torch.set_grad_enabled(scores_learn and torch.is_grad_enabled()):
            whole = self.embedder(passages)
            selection = self.sentence_selector(whole)
        asked = questions_of(passages)
        excerpts = [
            [passage.excerpt(sentences, question) for sentences in chosen[: len(question.options)]]
            for (passage, question), chosen in zip(asked, selection.sentences.tolist(), strict=True)
        ]
        encoded = self.embedder.embed_excerpts(excerpts)
        kept = encoded.passage.with_vectors(encoded.passage.vectors + selection.straight_through)
        selection = replace(selection, passage=kept)
        whole = replace(whole, truncated=list(map(max, whole.truncated, encoded.truncated)))
        return whole, self._logits(encoded, selection), selection

    def score_options(self, encoded: EncodedQuestions) -> tuple[Tensor, Selection | None]:
        selection = None if self.sentence_selector is None else self.sentence_selector(encoded)
        return self._logits(encoded, selection), selection

    def _logits(self, encoded: EncodedQuestions, selection: Selection | None) -> Tensor:
        passage = self._project(encoded.passage if selection is None else selection.passage)
        question, options = self._project(encoded.question), self._project(encoded.options)
        if self.option_interaction is not None:
            options = self.option_interaction(options, encoded.option_mask)
        if self.matcher is not None:
            matched = self.matcher(passage, question, options)
        else:
            matched = torch.cat(torch.broadcast_tensors(passage.max(), question.max(), options.max()), dim=-1)

        logits = self.scorer(self.dropout(matched))[..., 0]
        if self.linear_head is not None:
            logits = logits + self.linear_head(encoded)
        if selection is not None and self.selection_weight is not None:
            logits = logits + self.selection_weight * selection.scores[..., 0]
        return logits

    def _project(self, text: Tokens) -> Tokens:
        return text.with_vectors(self.projection(text.vectors))


def _build(part: Lazy[Part] | None, input_dim: int, name: str) -> Part | None:
    """Parts are given their size, so a config can change its encoder and nothing else."""
    if part is None:
        return None
    built = part.construct(input_dim=input_dim)
    check_dimensions_match(built.input_dim, input_dim, f"{name}'s input_dim", "the width of its vectors")
    return built


@Model.register("plain_multiple_choice")
class PlainMultipleChoice(MultipleChoiceModel):
    """The paper's baseline: the same encoder and a linear head."""

    def __init__(self, vocab: Vocabulary, dropout: float = 0.0, **kwargs: Any) -> None:
        super().__init__(vocab, **kwargs)
        self.linear_head = LinearHead(self.embedder.get_output_dim(), dropout)

    def score_options(self, encoded: EncodedQuestions) -> tuple[Tensor, None]:
        return self.linear_head(encoded), None
