from dcmn_plugin.backbones.rows import Row
from dcmn_plugin.encoding.layouts.layout import FittedQuestion, Layout
from dcmn_plugin.encoding.layouts.placements import Placement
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
