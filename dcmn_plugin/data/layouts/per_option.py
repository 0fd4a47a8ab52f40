from dcmn_plugin.data.layouts.layout import FittedQuestion, Layout
from dcmn_plugin.data.layouts.rows import Placement, Row
from dcmn_plugin.data.layouts.tokens import QuestionTokens


@Layout.register("per_option")
class PerOptionLayout(Layout):
    """`[CLS] passage [SEP] question option [SEP]` for each option, as in the DCMN+ authors' code.

    An option's summary token is `[CLS]`, or the closing separator where the encoder has no `[CLS]`.
    """

    def overhead(self, tokens: QuestionTokens) -> int:
        frame = len(self.tokenizer.opening) + 2 * len(self.tokenizer.separator)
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
        row.add(self.tokenizer.separator)
        question = row.add(question_ids, segment=1)
        option = row.add(option_ids, segment=1)
        closing = row.add(self.tokenizer.separator, segment=1)
        return Placement(row, passage, question, option, (opening or closing).start)
