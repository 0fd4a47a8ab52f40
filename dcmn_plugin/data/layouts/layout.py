from bisect import bisect_right
from dataclasses import dataclass

from allennlp.common import Registrable

from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.layouts.rows import PlacedQuestion, Placement
from dcmn_plugin.data.layouts.tokens import QuestionTokens, TextTokenizer, distinct_options
from dcmn_plugin.data.passage import Passage, Question


@dataclass(frozen=True)
class FittedQuestion:
    """A question that fits the window beside the first `passage_length` tokens of its passage."""

    tokens: QuestionTokens
    passage_length: int
    truncated: bool


class Layout(Registrable):
    """Says what the encoder reads together. A subclass implements `overhead` and `place`.

    Text past `max_length` positions is cut from the end of the passage, by an amount that depends on
    that question alone. A question and its options are cut only if they overflow by themselves.
    """

    def __init__(self, tokenizer: TextTokenizer, max_length: int) -> None:
        self.tokenizer = tokenizer
        self.max_length = max_length

    def overhead(self, tokens: QuestionTokens) -> int:
        """The number of positions that this question needs, apart from the passage's own tokens."""
        raise NotImplementedError

    def place(self, passage: list[int], questions: list[FittedQuestion]) -> list[list[Placement]]:
        """Build rows, and return a placement for each option of each question."""
        raise NotImplementedError

    def check(self, passage: Passage) -> None:
        """Raise an `InputError` if this layout cannot take the passage's questions."""

    def wording(self, question: Question) -> str:
        return question.text

    def passage_room(self, passage_length: int, overhead: int) -> int:
        return min(passage_length, self.max_length - overhead)

    def arrange(self, passage: Passage) -> list[PlacedQuestion]:
        self.check(passage)
        passage_ids, sentence_ids = self.tokenizer.passage(passage)
        fitted = [self._fit(question, len(passage_ids), passage.source) for question in passage.questions]
        placed = []
        for question, fit, placements in zip(
            passage.questions, fitted, self.place(passage_ids, fitted), strict=True
        ):
            by_text = dict(zip(distinct_options(question), placements, strict=True))
            options = [by_text[option] for option in question.options]
            placed.append(PlacedQuestion(options, sentence_ids[: fit.passage_length], fit.truncated))
        return placed

    def _fit(self, question: Question, passage_length: int, source: str) -> FittedQuestion:
        question_ids, *option_ids = self.tokenizer.ids(self.wording(question), *distinct_options(question))
        whole = tokens = QuestionTokens(question_ids, option_ids)
        if self.overhead(whole) >= self.max_length:
            # Shorten the longest texts first, and leave the passage a quarter of the window.
            budget = self.max_length - min(passage_length, self.max_length // 4)
            lengths = range(1, self.max_length)
            longest = bisect_right(lengths, budget, key=lambda length: self.overhead(whole.cut(length)))
            if longest == 0:
                raise InputError(f"the options do not fit a max_length of {self.max_length} tokens", source)
            tokens = whole.cut(longest)
        room = self.passage_room(passage_length, self.overhead(tokens))
        return FittedQuestion(tokens, room, truncated=room < passage_length or tokens != whole)
