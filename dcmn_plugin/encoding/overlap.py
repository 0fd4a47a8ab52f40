"""Marks the words of a question and its options that occur in the passage."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import torch

from dcmn_plugin.encoding.layouts import PlacedQuestion, rows_of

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


_UNMARKED = 0


class OverlapEmbedding(torch.nn.Module):
    """Vectors to add to the word embeddings of questions and options, marking their overlap with the passage.

    A small encoder needs many questions to learn word matching by itself. Passage tokens are never
    marked, so a passage that is read once stays blind to its questions.
    """

    def __init__(self, output_dim: int) -> None:
        super().__init__()
        self.phrase_length = torch.nn.Embedding(LONGEST_PHRASE + 2, output_dim, padding_idx=_UNMARKED)
        self.closeness = torch.nn.Embedding(NEAREST + 2, output_dim, padding_idx=_UNMARKED)
        with torch.no_grad():
            for weight in self.parameters():
                weight.mul_(0.01)  # small beside the pretrained embeddings

    def forward(self, questions: list[PlacedQuestion]) -> None:
        """Gives each row its `marks`."""
        rows = rows_of(questions)
        phrases = {row: [_UNMARKED] * len(row) for row in rows}
        closeness = {row: [_UNMARKED] * len(row) for row in rows}
        passage_words = cache(PassageWords)  # a passage's questions share one
        for question in questions:
            first = question.options[0]
            words = passage_words(tuple(first.row.ids_at(first.passage)), tuple(question.sentence_ids))
            question_ids = first.row.ids_at(first.question)
            for placed in question.options:
                option_ids = placed.row.ids_at(placed.option)
                _mark(phrases[placed.row], placed.question, words.phrase_lengths(question_ids))
                _mark(phrases[placed.row], placed.option, words.phrase_lengths(option_ids))
                _mark(closeness[placed.row], placed.option, words.closeness(option_ids, question_ids))

        grades = [[each for row in rows for each in own[row]] for own in (phrases, closeness)]
        lengths, nearness = torch.tensor(grades, device=self.closeness.weight.device)
        vectors = self.phrase_length(lengths) + self.closeness(nearness)
        for row, own in zip(rows, vectors.split(list(map(len, rows))), strict=True):
            row.marks = own


def _mark(marks: list[int], span: range, values: list[int]) -> None:
    marks[span.start : span.stop] = [_UNMARKED + 1 + value for value in values]
