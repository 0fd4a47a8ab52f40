"""Bidirectional matching (eqs. 7 to 9): one vector for each option, from pairs of texts."""

from collections.abc import Sequence
from itertools import permutations

import torch
from allennlp.common import Registrable
from allennlp.common.checks import ConfigurationError
from torch import Tensor

from dcmn_plugin.modules.attention import Gate, TokenAttention
from dcmn_plugin.modules.tokens import Tokens

TEXTS = ("passage", "question", "option")
PAIRS = tuple("_".join(pair) for pair in permutations(TEXTS, 2))
DEFAULT_PAIRS = ("passage_question", "passage_option", "question_option")
FUSIONS = ("projection", "difference_product")


class Matcher(torch.nn.Module, Registrable):
    """A subclass implements `forward` and `get_output_dim`."""

    def __init__(self, input_dim: int) -> None:
        super().__init__()
        self.input_dim = input_dim

    def get_output_dim(self) -> int:
        raise NotImplementedError

    def forward(self, passage: Tokens, question: Tokens, options: Tokens) -> Tensor:
        """Hp, Hq and Ho → C, as (questions, options, output)."""
        raise NotImplementedError


@Matcher.register("bidirectional")
class BidirectionalMatcher(Matcher):
    """
    pairs: any of `passage`, `question` and `option`, two at a time, as in `passage_option`
    both_directions: if false, only the first text of each pair attends to the second, with no gate
    fusion: `projection` is eq. 7; `difference_product` projects [E - H; E * H], E being the attended text
    """

    def __init__(
        self,
        input_dim: int,
        pairs: list[str] | None = None,
        both_directions: bool = True,
        fusion: str = "projection",
    ) -> None:
        super().__init__(input_dim)
        pairs = list(DEFAULT_PAIRS) if pairs is None else pairs
        if not pairs or len(set(pairs)) < len(pairs):
            raise ConfigurationError(f"pairs must name one or more different pairs, not {pairs}")
        for pair in pairs:
            _check_choice("pair", pair, PAIRS)
        _check_choice("fusion", fusion, FUSIONS)
        match = TwoWayMatch if both_directions else OneWayMatch
        self.pairs = torch.nn.ModuleDict({pair: match(input_dim, fusion) for pair in pairs})

    def get_output_dim(self) -> int:
        return len(self.pairs) * self.input_dim

    def forward(self, passage: Tokens, question: Tokens, options: Tokens) -> Tensor:
        texts = dict(zip(TEXTS, (passage, question, options), strict=True))
        matches = [match(*(texts[name] for name in pair.split("_"))) for pair, match in self.pairs.items()]
        return torch.cat([match.expand(-1, options.mask.size(1), -1) for match in matches], dim=-1)


class OneWayMatch(torch.nn.Module):
    """One half of eq. 7, and its maximum over tokens from eq. 8."""

    def __init__(self, input_dim: int, fusion: str) -> None:
        super().__init__()
        self.compares = fusion == "difference_product"
        self.attention = TokenAttention(input_dim)  # W9 or W10
        fused_dim = 2 * input_dim if self.compares else input_dim
        self.projection = torch.nn.Linear(fused_dim, input_dim, bias=False)  # W11 or W12

    def forward(self, text: Tokens, other: Tokens) -> Tensor:
        weights = self.attention(text.vectors, other)
        if self.compares:
            attended = weights @ other.vectors
            fused = self.projection(torch.cat([attended - text.vectors, attended * text.vectors], dim=-1))
        elif other.vectors.numel() < text.vectors.numel():
            fused = weights @ self.projection(other.vectors)  # the same product, on the shorter side
        else:
            fused = self.projection(weights @ other.vectors)
        return torch.relu(text.with_vectors(fused).max())


class TwoWayMatch(torch.nn.Module):
    def __init__(self, input_dim: int, fusion: str) -> None:
        super().__init__()
        self.forwards = OneWayMatch(input_dim, fusion)
        self.backwards = OneWayMatch(input_dim, fusion)
        self.gate = Gate(input_dim)  # W13 and W14

    def forward(self, first: Tokens, second: Tokens) -> Tensor:
        return self.gate(self.forwards(first, second), self.backwards(second, first))


def _check_choice(name: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise ConfigurationError(f"{value!r} is not a {name}; choose from {', '.join(choices)}")
