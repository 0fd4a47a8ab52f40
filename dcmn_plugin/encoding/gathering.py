"""Picks Hp, Hq and Ha out of the vectors of a batch's rows."""

from itertools import accumulate

from torch import Tensor

from dcmn_plugin.encoding.layouts import PlacedQuestion, rows_of
from dcmn_plugin.modules import EncodedQuestions, Tokens
from dcmn_plugin.modules.tokens import pad


def gather_questions(
    questions: list[PlacedQuestion], vectors: Tensor, scores: Tensor | None
) -> EncodedQuestions:
    """The tensors are as in `Encoded`, for the questions' rows end to end."""
    rows = rows_of(questions)
    starts = dict(zip(rows, accumulate(map(len, rows), initial=0), strict=False))
    counts = [len(question.options) for question in questions]
    # Padded options repeat the first, which keeps every softmax over tokens well defined.
    options = [q.options + q.options[:1] * (max(counts) - len(q.options)) for q in questions]

    def gather(text: str) -> Tokens:
        spans = [[_shift(getattr(option, text), starts[option.row]) for option in each] for each in options]
        if text != "option" and all(len({(span.start, span.stop) for span in each}) == 1 for each in spans):
            spans = [each[:1] for each in spans]
        return Tokens.at(spans, vectors)

    summaries = [[_shift(range(1), starts[each.row] + each.summary) for each in own] for own in options]
    if scores is not None:
        numbers = {row: number * scores.size(1) for number, row in enumerate(rows)}
        scores = scores.take(
            pad([[numbers[each.row] + each.letter for each in own] for own in options], scores.device)
        )
    return EncodedQuestions(
        passage=gather("passage"),
        question=gather("question"),
        options=gather("option"),
        sentence_ids=pad([question.sentence_ids or [0] for question in questions], vectors.device)[:, None],
        summaries=Tokens.at(summaries, vectors).vectors[:, :, 0],
        option_mask=pad([[1] * count for count in counts], vectors.device).bool(),
        truncated=[question.truncated for question in questions],
        option_scores=scores,
        first_alike=pad([list(map(each.index, each)) for each in options], vectors.device),
        warnings=[list(question.warnings) for question in questions],
        passage_read=[question.passage_read for question in questions],
    )


def _shift(span: range, offset: int) -> range:
    return range(span.start + offset, span.stop + offset)
