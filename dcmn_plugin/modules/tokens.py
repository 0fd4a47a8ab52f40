"""The tensors that pass between the parts of a model."""

from collections.abc import Sequence
from dataclasses import dataclass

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

    @classmethod
    def at(cls, spans: Sequence[Sequence[range]], vectors: Tensor, kept: Tensor | None = None) -> "Tokens":
        """A span of tokens for each question and option. `vectors` has only those where `kept` is true."""
        first = pad([[span.start for span in each] for each in spans], vectors.device)[..., None]
        # An empty text is stood in for by the token that follows it.
        lengths = pad([[len(span) or 1 for span in each] for each in spans], vectors.device)[..., None]
        steps = torch.arange(int(lengths.max()), device=vectors.device)
        mask = steps < lengths
        indices = first + steps * mask
        if kept is not None:
            indices, mask = (kept.cumsum(0) - 1).clamp(min=0)[indices], mask & kept[indices]
        return cls(torch.nn.functional.embedding(indices, vectors), mask)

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


def pad(lists: Sequence[Sequence[int]], device: torch.device, value: int = 0) -> Tensor:
    width = max(map(len, lists))
    return torch.tensor([[*each, *[value] * (width - len(each))] for each in lists], device=device)


def hide(values: Tensor, mask: Tensor) -> Tensor:
    """Make masked values lose any maximum or softmax, in whatever precision they have."""
    return torch.where(mask, values, torch.finfo(values.dtype).min)
