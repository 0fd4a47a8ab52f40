"""The tensors that pass between the parts of a model."""

from dataclasses import dataclass, field

import torch
from torch import Tensor


@dataclass(frozen=True)
class Tokens:
    """
    vectors: (questions, options, tokens, hidden)
    mask: (questions, options, tokens), false on padding and true for at least one token

    The options axis has size 1 where all options share the text, and then broadcasts.
    """

    vectors: Tensor
    mask: Tensor

    def with_vectors(self, vectors: Tensor) -> "Tokens":
        return Tokens(vectors, self.mask)

    def max(self) -> Tensor:
        """(questions, options, hidden)"""
        vectors = hide(self.vectors, self.mask[..., None])
        # amax is the faster forwards, and max the faster backwards.
        return vectors.max(dim=-2).values if vectors.requires_grad else vectors.amax(dim=-2)

    def mean(self) -> Tensor:
        """(questions, options, hidden)"""
        weights = self.mask / self.mask.sum(dim=-1, keepdim=True)
        return (self.vectors * weights[..., None].to(self.vectors.dtype)).sum(dim=-2)


@dataclass(frozen=True)
class EncodedQuestions:
    """Hp, Hq and Ha (eq. 1) for every question of a batch.

    sentence_ids: (questions, 1, passage tokens), the sentence that each passage token belongs to
    summaries: (questions, options, hidden), the one token that stands for each option
    option_mask: (questions, options), false where a question has fewer options than others
    """

    passage: Tokens
    question: Tokens
    options: Tokens
    sentence_ids: Tensor
    summaries: Tensor
    option_mask: Tensor
    truncated: list[bool]
    # Cosine selection leaves the two terms of eq. 2 here, so that the evidence need not compute them again.
    cosine_terms: list[Tensor] = field(default_factory=list, init=False, repr=False, compare=False)


def hide(values: Tensor, mask: Tensor) -> Tensor:
    """Make masked values lose any maximum or softmax, in whatever precision they have."""
    return torch.where(mask, values, torch.finfo(values.dtype).min)
