"""The layouts that read a passage again for each question, or for each option."""

from dcmn_plugin.backbones.rows import SEES_ALL_OPTIONS, Row
from dcmn_plugin.encoding.layouts.layout import FittedQuestion, Layout, Placement
from dcmn_plugin.encoding.layouts.tokens import QuestionTokens


@Layout.register("per_option")
class PerOptionLayout(Layout):
    """`[CLS] passage [SEP] question option [SEP]` for each option, as in the DCMN+ authors' code.

    The special tokens are those that the encoder was trained to find around two texts. An option's summary
    token is the opening `[CLS]` or, where there is none, the last token: XLNet's `[CLS]`, or T5's separator.
    """

    def overhead(self, tokens: QuestionTokens) -> int:
        frame = len(self.tokenizer.opening + self.tokenizer.between + self.tokenizer.closing)
        return frame + len(tokens.question) + tokens.longest_option

    def place(self, passage: list[int], questions: list[FittedQuestion]) -> list[list[Placement]]:
        return [
            [self._row(passage[: fit.passage_length], fit.tokens.question, ids) for ids in fit.tokens.options]
            for fit in questions
        ]

    def _row(self, passage_ids: list[int], question_ids: list[int], option_ids: list[int]) -> Placement:
        row = Row()
        opening = row.add(self.tokenizer.opening)
        passage = row.add(passage_ids)
        row.add(self.tokenizer.between)
        question = row.add(question_ids, segment=1)
        option = row.add(option_ids, segment=1)
        row.add(self.tokenizer.closing[:1] if option_ids else self.tokenizer.separator, segment=1)
        row.add(self.tokenizer.closing[1:], segment=2)  # XLNet's [CLS] is a segment of its own
        return Placement(row, passage, question, option, opening.start if opening else len(row) - 1)


@Layout.register("per_question")
class PerQuestionLayout(Layout):
    """`[CLS] passage [SEP] question [SEP]` and then each `option [SEP]`, in one row for each question.

    The passage and the question see everything; an option sees them and itself. All options start at one
    position, so order cannot matter. An option's summary token is its separator.
    """

    def overhead(self, tokens: QuestionTokens) -> int:
        frame = len(self.tokenizer.opening) + 3 * len(self.tokenizer.separator)
        return frame + len(tokens.question) + tokens.longest_option

    def place(self, passage: list[int], questions: list[FittedQuestion]) -> list[list[Placement]]:
        return [self._row(passage[: fit.passage_length], fit.tokens) for fit in questions]

    def _row(self, passage_ids: list[int], tokens: QuestionTokens) -> list[Placement]:
        row, separator = Row(), self.tokenizer.separator
        row.add(self.tokenizer.opening, option=SEES_ALL_OPTIONS)
        passage = row.add(passage_ids + separator, option=SEES_ALL_OPTIONS)
        question = row.add(tokens.question + separator, segment=1, option=SEES_ALL_OPTIONS)
        placements = []
        for index, option_ids in enumerate(tokens.options):
            option = row.add(option_ids + separator, question.stop, segment=1, option=index)
            placements.append(Placement(row, passage[:-1], question[:-1], option[:-1], option[-1]))
        return placements
