"""Rows into tensors for the encoder, and its output back into Hp, Hq and Ha."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

import torch
from torch import Tensor
from torch.nn.functional import embedding

from dcmn_plugin.data.layouts import SEES_ALL_OPTIONS, SHARED, PlacedQuestion, Row
from dcmn_plugin.modules.encoders import Arrangement
from dcmn_plugin.modules.tokens import EncodedQuestions, Tokens

_PADDING_BLOCK = SHARED - 1


def group_rows(rows: Iterable[Row], max_tokens: int) -> Iterator[list[Row]]:
    """Rows of like length, at most `max_tokens` to a group with padding. A longer row goes alone."""
    group: list[Row] = []
    for row in sorted(rows, key=len):
        if group and (len(group) + 1) * len(row) > max_tokens:
            yield group
            group = []
        group.append(row)
    if group:
        yield group


def pad(lists: Sequence[Sequence[int]], device: torch.device, value: int = 0) -> Tensor:
    width = max(map(len, lists))
    return torch.tensor([[*each, *[value] * (width - len(each))] for each in lists], device=device)


def arrangement(rows: Sequence[Row], device: torch.device) -> Arrangement:
    positions, segments = [row.positions for row in rows], [row.segments for row in rows]
    return Arrangement(pad(positions, device), pad(segments, device), visibility(rows, device))


def visibility(rows: Sequence[Row], device: torch.device) -> Tensor:
    """(rows, tokens, tokens): whether the first token sees the second, by the rule that `Row` states."""
    question = pad([row.question_blocks for row in rows], device, _PADDING_BLOCK)[:, None, :]
    option = pad([row.option_blocks for row in rows], device)[:, None, :]
    sees_all = option == SEES_ALL_OPTIONS
    by_option = (option == SHARED) | (option == option.mT) | sees_all | sees_all.mT
    return ((question == SHARED) | (question == question.mT)) & by_option


def gather_questions(questions: list[PlacedQuestion], rows: list[Row], vectors: Tensor) -> EncodedQuestions:
    """`vectors` is (tokens, hidden): those of `rows`, end to end."""
    device = vectors.device
    starts = dict(zip(rows, accumulate(map(len, rows), initial=0), strict=False))
    counts = [len(question.options) for question in questions]
    # Padded options repeat the first, which keeps every softmax over tokens well defined.
    options = [q.options + q.options[:1] * (max(counts) - len(q.options)) for q in questions]

    def gather(text: str) -> Tokens:
        spans = [[_shift(getattr(option, text), starts[option.row]) for option in each] for each in options]
        if text != "option" and all(len(set(each)) == 1 for each in spans):
            spans = [each[:1] for each in spans]
        first = pad([[span.start for span in each] for each in spans], device)[..., None]
        lengths = pad([[len(span) for span in each] for each in spans], device)[..., None]
        steps = torch.arange(int(lengths.max()), device=device)
        mask = steps < lengths
        return Tokens(embedding(first + steps * mask, vectors), mask)

    summaries = pad([[starts[option.row] + option.summary for option in each] for each in options], device)
    return EncodedQuestions(
        passage=gather("passage"),
        question=gather("question"),
        options=gather("option"),
        sentence_ids=pad([question.sentence_ids or [0] for question in questions], device)[:, None],
        summaries=embedding(summaries, vectors),
        option_mask=pad([[1] * count for count in counts], device).bool(),
        truncated=[question.truncated for question in questions],
    )


def _shift(span: range, offset: int) -> range:
    """An empty text is stood in for by the token that follows it."""
    return range(span.start + offset, max(span.stop, span.start + 1) + offset)
