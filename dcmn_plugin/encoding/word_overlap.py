"""Says which words of a question and its options occur in the passage, and where."""

import math
from collections import defaultdict
from collections.abc import Sequence

LONGEST_PHRASE = 3

# What `closeness` says of an option's token. The last four are quarters, from far to near.
NOT_IN_PASSAGE, IN_QUESTION, FARTHEST, NEAREST = 0, 1, 2, 5
# The share of a sentence's relevance that the sentences beside it inherit.
NEIGHBOUR_SHARE = 0.6


class PassageWords:
    def __init__(self, token_ids: Sequence[int], sentence_ids: Sequence[int]) -> None:
        self._phrases = {
            tuple(token_ids[start : start + length])
            for length in range(1, LONGEST_PHRASE + 1)
            for start in range(len(token_ids))
        }
        self._sentence_count = max(sentence_ids, default=0) + 1
        self._sentences_with: dict[int, set[int]] = defaultdict(set)
        for token, sentence in zip(token_ids, sentence_ids, strict=True):
            self._sentences_with[token].add(sentence)

    def phrase_lengths(self, text: Sequence[int]) -> list[int]:
        """For each token, the length of the longest phrase around it that the passage also has."""
        lengths = [0] * len(text)
        for length in range(1, LONGEST_PHRASE + 1):
            for start in range(len(text) - length + 1):
                if tuple(text[start : start + length]) in self._phrases:
                    lengths[start : start + length] = [length] * length
        return lengths

    def closeness(self, option: Sequence[int], question: Sequence[int]) -> list[int]:
        """For each token of the option, how near it comes in the passage to the question's words."""
        relevance = self._relevance(question)
        steps = NEAREST - FARTHEST + 1

        def grade(token: int) -> int:
            if token in question:
                return IN_QUESTION
            if token not in self._sentences_with:
                return NOT_IN_PASSAGE
            best = max(relevance[sentence] for sentence in self._sentences_with[token])
            return min(NEAREST, FARTHEST + int(steps * best))

        return [grade(token) for token in option]

    def _relevance(self, question: Sequence[int]) -> list[float]:
        """From 0 to 1 for each sentence: the question's words in it, the rare ones counting most."""
        own = [0.0] * self._sentence_count
        for token in sorted(self._sentences_with.keys() & question):
            sentences = self._sentences_with[token]
            for sentence in sentences:
                own[sentence] += math.log((self._sentence_count + 1) / len(sentences))
        top = max(own) or 1.0
        return [
            max(score, NEIGHBOUR_SHARE * max(own[max(0, index - 1) : index + 2])) / top
            for index, score in enumerate(own)
        ]
