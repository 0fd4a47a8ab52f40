"""Hp, Hq and Ha, and eq. 2: how close each sentence of a passage comes to another text."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor
from torch.nn.functional import normalize

from dcmn_plugin.modules.tokens import Inspectable, Tokens


@dataclass(frozen=True)
class EncodedQuestions(Inspectable):
    """Hp, Hq and Ha (eq. 1) for every question of a batch.

    sentence_ids: (questions, 1, passage tokens), the sentence that each passage token belongs to
    summaries: (questions, options, hidden), the one token that stands for each option
    option_mask: (questions, options), false where a question has fewer options than others
    option_scores: (questions, options), a language model's own logits, if it gives any
    first_alike: (questions, options), the first option that was read as the same tokens
    warnings: for each question, sentences that say what could not be read
    passage_read: for each question, the share of its passage's characters that were read
    """

    passage: Tokens
    question: Tokens
    options: Tokens
    sentence_ids: Tensor
    summaries: Tensor
    option_mask: Tensor
    truncated: list[bool]
    option_scores: Tensor | None = None
    first_alike: Tensor | None = None
    warnings: list[list[str]] | None = None
    passage_read: list[float] | None = None

    @cached_property
    def closeness(self) -> list[Tensor]:
        """Eq. 2's terms for the options and for the question, which both selection and evidence use."""
        return closeness(self.passage, self.sentence_ids, self.options, self.question)

    def sentence_max(self, values: Tensor) -> Tensor:
        """(questions, options, passage tokens, features) → (questions, options, sentences, features)"""
        return sentence_max(self.passage.with_vectors(values), self.sentence_ids)


def closeness(passage: Tokens, sentence_ids: Tensor, *texts: Tokens) -> list[Tensor]:
    """(questions, options or 1, sentences) for each text: one term of eq. 2."""
    unit = _unit(passage.vectors)

    def term(text: Tokens) -> Tensor:
        # einsum, unlike matmul, does not copy a shared passage for each option.
        cosines = torch.einsum("qoph,qoth->qopt", unit, _unit(text.vectors))
        return text.with_vectors(sentence_max(passage.with_vectors(cosines), sentence_ids).mT).mean()

    return list(map(term, texts))


def sentence_max(passage: Tokens, sentence_ids: Tensor) -> Tensor:
    """(questions, options, sentences, features). Sentences that a passage lacks get zeros."""
    count, values = int(sentence_ids.max()) + 1, passage.vectors
    # Padding goes to one extra sentence, which is then dropped.
    index = torch.where(passage.mask, sentence_ids, count)[..., None].expand_as(values)
    maxima = values.new_zeros(*values.shape[:2], count + 1, values.size(-1))
    return maxima.scatter_reduce(2, index, values, "amax", include_self=False)[:, :, :count]


def _unit(vectors: Tensor) -> Tensor:
    return normalize(vectors, dim=-1, eps=torch.finfo(vectors.dtype).eps)
