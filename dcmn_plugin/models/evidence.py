"""Ranks a model's chosen sentences as a reader would, by their vectors and by their words."""

import math
from collections import Counter

from torch import Tensor

from dcmn_plugin.data.sentences import split_sentences
from dcmn_plugin.data.words import stems, words_of
from dcmn_plugin.modules.encoded_questions import EncodedQuestions

# A reader points to the sentence that gives the answer, more than to the one that the question is about.
QUESTION_WEIGHT = 0.5
WORD_WEIGHT = 0.01


def vector_scores(encoded: EncodedQuestions, sentences: Tensor) -> Tensor:
    """A score for each of `sentences`, which are as in `Selection`."""
    to_option, to_question = encoded.closeness
    return (to_option + QUESTION_WEIGHT * to_question).gather(-1, sentences.clamp(min=0))


class WordScorer:
    """Adds up the stems that a sentence shares with a text. Those that are rare in the passage count most."""

    def __init__(self, passage: str) -> None:
        self._stems = [stems(words_of(passage[start:end])) for start, end in split_sentences(passage)]
        self._counts = Counter(stem for of_sentence in self._stems for stem in of_sentence)

    def __call__(self, sentence: int, text: str) -> float:
        shared = self._stems[sentence] & stems(words_of(text))
        return WORD_WEIGHT * math.fsum(
            math.log((len(self._stems) + 1) / (self._counts[stem] + 0.5)) for stem in shared
        )
