from dcmn_plugin.backbones.rows import Row
from dcmn_plugin.encoding.layouts.layout import Layout
from dcmn_plugin.encoding.layouts.per_passage import PerPassageLayout
from dcmn_plugin.encoding.layouts.placements import Placement
from dcmn_plugin.encoding.layouts.tokens import QuestionTokens


@Layout.register("separate")
class SeparateLayout(PerPassageLayout):
    """The paper's eq. 1: `[CLS] text [SEP]` for the passage, each question and each option, each read alone.

    They share rows as under `per_passage`, and each has the whole window. An option's summary token is its
    separator, which knows nothing of the passage: only the matcher and the selector bring the texts together.
    """

    @property
    def _frame(self) -> int:
        return len(self.tokenizer.opening) + len(self.tokenizer.separator)

    def overhead(self, tokens: QuestionTokens) -> int:
        return self._frame + max(len(tokens.question), tokens.longest_option)

    def passage_room(self, passage_length: int, overhead: int) -> int:
        return min(passage_length, self.max_length - self._frame)

    def _start_row(self, passage_ids: list[int]) -> tuple[Row, range]:
        row = Row()
        return row, self._add_alone(row, passage_ids)

    def _add_question(self, row: Row, passage: range, tokens: QuestionTokens, number: int) -> list[Placement]:
        question = self._add_alone(row, tokens.question)
        options = [self._add_alone(row, option_ids) for option_ids in tokens.options]
        return [Placement(row, passage, question, option, option.stop) for option in options]

    def _add_alone(self, row: Row, token_ids: list[int]) -> range:
        opening, separator = self.tokenizer.opening, self.tokenizer.separator
        # No other text starts at this index, so it numbers a block of its own.
        framed = row.add(opening + token_ids + separator, position=0, question=len(row))
        return framed[len(opening) : -len(separator)]
