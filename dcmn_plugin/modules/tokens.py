"""The tensors that pass between the parts of a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from allennlp.common.util import sanitize
from torch import Tensor


class Inspectable:
    def to_json(self) -> dict[str, Any]:
        """For AllenNLP's `capture_model_internals`."""
        return sanitize(vars(self))


@dataclass(frozen=True)
class Tokens(Inspectable):
    """
    vectors: (questions, options, tokens, hidden)
    mask: (questions, options, tokens), false on padding and true for at least one token

    The options axis has size 1 where all options share the text, and then broadcasts.
    """

    vectors: Tensor
    mask: Tensor

    @classmethod
    def at(cls, spans: Sequence[Sequence[range]], vectors: Tensor) -> "Tokens":
        """A span of `vectors`, which are (tokens, hidden), for each question and option."""
        first = pad([[span.start for span in each] for each in spans], vectors.device)[..., None]
        # An empty text is stood in for by the token that follows it.
        lengths = [[len(span) or 1 for span in each] for each in spans]
        steps = torch.arange(max(map(max, lengths)), device=vectors.device)
        mask = steps < pad(lengths, vectors.device)[..., None]
        return cls(torch.nn.functional.embedding(first + steps * mask, vectors), mask)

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
