from string import ascii_uppercase

from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.layouts.layout import FittedQuestion, Layout
from dcmn_plugin.data.layouts.rows import Placement, Row
from dcmn_plugin.data.layouts.tokens import QuestionTokens, TextTokenizer
from dcmn_plugin.data.passage import Passage, Question


@Layout.register("prompt")
class PromptLayout(Layout):
    """One row for each question, worded as instruction-tuned encoders were trained to read it.

    Every token sees every other. An option's summary token is its letter.
    """

    def __init__(
        self,
        tokenizer: TextTokenizer,
        max_length: int,
        instruction: str = "Read the article and select the best answer. Article:",
        empty_question: str = "What happens next?",
    ) -> None:
        super().__init__(tokenizer, max_length)
        self._empty_question = empty_question
        opening, self._before_question, self._before_options, closing = tokenizer.ids(
            instruction, "Question:", "Options:", "Answer:"
        )
        self._opening = tokenizer.opening + opening
        self._closing = closing + tokenizer.separator
        self._letters = tokenizer.ids(*(f"{letter}:" for letter in ascii_uppercase))

    def check(self, passage: Passage) -> None:
        most = max((len(question.options) for question in passage.questions), default=0)
        if most > len(self._letters):
            raise InputError(
                f"the prompt layout letters at most {len(self._letters)} options, not {most}; "
                "a model with the per_passage or per_option layout takes more",
                passage.source,
            )

    def wording(self, question: Question) -> str:
        return question.text if question.text.strip() else self._empty_question

    def overhead(self, tokens: QuestionTokens) -> int:
        frame = [self._opening, self._before_question, self._before_options, self._closing]
        letters = self._letters[: len(tokens.options)]
        return sum(map(len, [*frame, *letters, tokens.question, *tokens.options]))

    def place(self, passage: list[int], questions: list[FittedQuestion]) -> list[list[Placement]]:
        return [self._prompt(passage[: fit.passage_length], fit.tokens) for fit in questions]

    def _prompt(self, passage_ids: list[int], tokens: QuestionTokens) -> list[Placement]:
        row = Row()
        row.add(self._opening)
        passage = row.add(passage_ids)
        row.add(self._before_question)
        question = row.add(tokens.question)
        row.add(self._before_options)
        placements = []
        for letter_ids, option_ids in zip(self._letters, tokens.options, strict=False):
            letter = row.add(letter_ids)
            placements.append(Placement(row, passage, question, row.add(option_ids), letter.start))
        row.add(self._closing)
        return placements
