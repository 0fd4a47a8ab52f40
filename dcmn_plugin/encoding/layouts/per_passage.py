"""The layouts that read a passage once for all its questions."""

from dcmn_plugin.backbones.rows import QUESTION_TOKENS_PER_ROW, Row
from dcmn_plugin.data.batching import by_passage
from dcmn_plugin.encoding.layouts.layout import FittedQuestion, Layout, Placement
from dcmn_plugin.encoding.layouts.tokens import QuestionTokens

# The room for a long passage goes in steps, so that questions of like length can share its windows.
CUT_STEP = 32


@Layout.register("per_passage")
class PerPassageLayout(Layout):
    """`[CLS] passage [SEP]` once, then `question [SEP]` and `option [SEP]` for all its questions.

    The passage sees only itself; a question sees the passage and itself; an option sees the passage,
    its question and itself. All questions start at one position, as do all options of a question, so
    order cannot matter. An option's summary token is its separator.
    """

    def overhead(self, tokens: QuestionTokens) -> int:
        frame = len(self.tokenizer.opening) + 3 * len(self.tokenizer.separator)
        return frame + len(tokens.question) + tokens.longest_option

    def passage_room(self, passage_length: int, overhead: int) -> int:
        room = super().passage_room(passage_length, overhead)
        return room - room % CUT_STEP if CUT_STEP < room < passage_length else room

    def place(self, passage: list[int], questions: list[FittedQuestion]) -> list[list[Placement]]:
        def size(number: int) -> int:
            tokens = questions[number].tokens
            return sum(len(text + self.tokenizer.separator) for text in [tokens.question, *tokens.options])

        lengths = [fit.passage_length for fit in questions]
        placements: dict[int, list[Placement]] = {}
        for group in by_passage(range(len(questions)), lengths.__getitem__, QUESTION_TOKENS_PER_ROW, size):
            row, span = self._start_row(passage[: lengths[group[0]]])
            placements |= {at: self._add_question(row, span, questions[at].tokens, at) for at in group}
        return [placements[number] for number in range(len(questions))]

    def _start_row(self, passage_ids: list[int]) -> tuple[Row, range]:
        row = Row()
        row.add(self.tokenizer.opening)
        passage = row.add(passage_ids)
        row.add(self.tokenizer.separator)
        return row, passage

    def _add_question(self, row: Row, passage: range, tokens: QuestionTokens, number: int) -> list[Placement]:
        separator = self.tokenizer.separator
        position = passage.stop + len(separator)
        question = row.add(tokens.question + separator, position, segment=1, question=number)
        position += len(question)
        placements = []
        for index, option_ids in enumerate(tokens.options):
            option = row.add(option_ids + separator, position, segment=1, question=number, option=index)
            placements.append(Placement(row, passage, question[:-1], option[:-1], option[-1]))
        return placements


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
