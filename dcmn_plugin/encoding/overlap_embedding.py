from functools import cache

import torch

from dcmn_plugin.encoding.layouts import PlacedQuestion, rows_of
from dcmn_plugin.encoding.word_overlap import LONGEST_PHRASE, NEAREST, PassageWords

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

        device = self.closeness.weight.device
        for row in rows:
            lengths, grades = torch.tensor([phrases[row], closeness[row]], device=device)
            row.marks = self.phrase_length(lengths) + self.closeness(grades)


def _mark(marks: list[int], span: range, values: list[int]) -> None:
    marks[span.start : span.stop] = [_UNMARKED + 1 + value for value in values]
