"""Scores candidates from their features."""

import torch
from allennlp.common import Registrable
from torch import Tensor


class Ranker(torch.nn.Module, Registrable):
    """A subclass implements `contributions`. One that gradients cannot train also has `observe` and `fit`."""

    default_implementation = "linear"

    def __init__(self, input_dim: int) -> None:
        super().__init__()
        self.input_dim = input_dim

    def contributions(self, features: Tensor) -> Tensor:
        """(candidates, features) → what each feature adds to the candidate's score, in the same shape."""
        raise NotImplementedError

    def forward(self, features: Tensor) -> Tensor:
        """(candidates, features) → (candidates,)"""
        return self.contributions(features).sum(dim=-1)

    def observe(self, features: Tensor, answer: int) -> None:
        """Is given each training question."""

    def fit(self) -> None:
        """Is called at the end of each training epoch."""


@Ranker.register("linear")
class LinearRanker(Ranker):
    def __init__(self, input_dim: int) -> None:
        super().__init__(input_dim)
        self.weight = torch.nn.Parameter(torch.zeros(input_dim))

    def contributions(self, features: Tensor) -> Tensor:
        return features * self.weight
