"""Finds the part of a long passage that a question is about by their shared words, with no encoder."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from more_itertools import flatten, map_reduce

from dcmn_plugin.data.words import stems, words_of
from dcmn_plugin.encoding.layouts import FittedQuestion, PassageTokens, TextTokenizer

# One rare word says more about the place than many common ones.
RARITY_POWER = 3
# A piece counts for its neighbours too, less and less with distance, so that it brings its context along.
_SPREAD = np.exp(-np.abs(np.arange(-50, 51)) / 10)
OWN_WEIGHT = 0.5


@dataclass(frozen=True)
class WordSearch:
    tokenizer: TextTokenizer

    def __call__(
        self, passage: PassageTokens, windows: list[Sequence[range]], questions: list[FittedQuestion]
    ) -> Iterator[list[float]]:
        """For each question, a merit for each of the windows' pieces."""
        terms = [self._terms(passage.ids[piece.start : piece.stop]) for piece in flatten(windows)]
        pairs = ((term, at) for at, own in enumerate(terms) for term in own)
        holders = map_reduce(pairs, lambda pair: pair[0], lambda pair: pair[1])
        for question in questions:
            asked = self._terms([*question.tokens.question, *flatten(question.tokens.options)])
            scores = np.zeros(len(terms))
            for term in sorted(asked & holders.keys(), key=repr):  # a set's order would move the last bit
                rarity = math.log((len(terms) + 1) / (len(holders[term]) + 0.5))
                scores[holders[term]] += rarity**RARITY_POWER
            near = np.convolve(scores, _SPREAD)[len(_SPREAD) // 2 :][: len(terms)]
            yield (near + OWN_WEIGHT * scores).tolist()

    def _terms(self, ids: list[int]) -> set[int | str]:
        """Stems join a word's forms. Tokens serve languages that put no spaces between words."""
        return {*ids, *stems(words_of(self.tokenizer.pretrained.decode(ids)))}
