"""Option interaction (eqs. 5 and 6): each option is read again in the light of the others."""

from collections.abc import Iterator

import torch
from allennlp.common import Registrable
from allennlp.common.checks import ConfigurationError
from torch import Tensor

from dcmn_plugin.modules.attention import Gate, TokenAttention
from dcmn_plugin.modules.tokens import Tokens


class OptionInteraction(torch.nn.Module, Registrable):
    """A subclass implements `forward`, and sets `num_options` if it takes only that many."""

    num_options: int | None = None

    def __init__(self, input_dim: int) -> None:
        super().__init__()
        self.input_dim = input_dim

    def forward(self, options: Tokens, option_mask: Tensor) -> Tokens:
        """Ha and its (questions, options) mask → Ho, of the same shape."""
        raise NotImplementedError


class GatedInteraction(OptionInteraction):
    """Compares every pair of options and gates the result in. Subclasses say how comparisons merge."""

    def __init__(self, input_dim: int) -> None:
        super().__init__(input_dim)
        self.attention = TokenAttention(input_dim)  # W5
        self.gate = Gate(input_dim)  # W8 and W7

    def merge(self, comparisons: Iterator[Tensor], option_mask: Tensor) -> Tensor:
        """The j-th comparison holds Haij for every i, as (questions, options, tokens, hidden) → Hbar."""
        raise NotImplementedError

    def forward(self, options: Tokens, option_mask: Tensor) -> Tokens:
        merged = self.merge(self._comparisons(options), option_mask)
        return options.with_vectors(self.gate(options.vectors, merged))

    def _comparisons(self, options: Tokens) -> Iterator[Tensor]:
        # One at a time, so that prediction's memory does not grow with the square of the options.
        for vectors, mask in zip(options.vectors.split(1, dim=1), options.mask.split(1, dim=1), strict=True):
            yield torch.relu(self.attention(options.vectors, Tokens(vectors, mask)) @ vectors)


@OptionInteraction.register("order_free")
class OrderFreeInteraction(GatedInteraction):
    """Averages the comparisons where the paper concatenates them, so it takes any options in any order."""

    def __init__(self, input_dim: int) -> None:
        super().__init__(input_dim)
        self.merger = torch.nn.Linear(input_dim, input_dim, bias=False)  # W6

    def merge(self, comparisons: Iterator[Tensor], option_mask: Tensor) -> Tensor:
        itself = torch.eye(option_mask.size(1), dtype=torch.bool, device=option_mask.device)
        # (questions, options, other options)
        others = option_mask[:, None, :] & ~itself
        weights = (others / others.sum(dim=-1, keepdim=True).clamp(min=1)).to(self.merger.weight.dtype)
        return self.merger(sum(weights[:, :, j, None, None] * each for j, each in enumerate(comparisons)))


@OptionInteraction.register("concatenated")
class ConcatenatedInteraction(GatedInteraction):
    """The paper's form. It takes exactly `num_options` options, and their order changes the result."""

    def __init__(self, input_dim: int, num_options: int = 4) -> None:
        super().__init__(input_dim)
        if num_options < 2:
            raise ConfigurationError(f"num_options must be at least 2, not {num_options}")
        self.num_options = num_options
        self.merger = torch.nn.Linear((num_options - 1) * input_dim, input_dim, bias=False)  # W6

    def merge(self, comparisons: Iterator[Tensor], option_mask: Tensor) -> Tensor:
        by_other = list(comparisons)
        joined = [
            torch.cat([each[:, i] for j, each in enumerate(by_other) if j != i], dim=-1)
            for i in range(len(by_other))
        ]
        return self.merger(torch.stack(joined, dim=1))
