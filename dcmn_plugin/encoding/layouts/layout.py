"""What every layout shares: fitting a question, saying what was not read, and where its texts lie."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from allennlp.common import Registrable
from more_itertools import map_reduce, unique_everseen

from dcmn_plugin.backbones.rows import Row
from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.passage import Passage, Question
from dcmn_plugin.encoding.layouts.option_order import points_to_others, shown_options
from dcmn_plugin.encoding.layouts.tokens import PassageTokens, QuestionTokens, TextTokenizer


@dataclass(frozen=True)
class Placement:
    """Where one option, its question and its passage lie. `summary` is the token that stands for it.

    `letter` is its place among the options of a prompt.
    """

    row: Row
    passage: range
    question: range
    option: range
    summary: int
    letter: int = 0


@dataclass(frozen=True)
class PlacedQuestion:
    """`options` are in the user's order. `sentence_ids` has an entry for each passage token that is read."""

    options: list[Placement]
    sentence_ids: list[int]
    truncated: bool
    warnings: tuple[str, ...] = ()
    passage_read: float = 1.0


def rows_of(questions: Sequence[PlacedQuestion]) -> list[Row]:
    """Each row once, in order."""
    return list(dict.fromkeys(option.row for question in questions for option in question.options))


# A text is largely unknown if the tokenizer lacks more than this share of its characters.
LARGELY_UNKNOWN = 1 / 3


def about_unknown(name: str, share: float) -> list[str]:
    cause = (
        f"The model cannot read most of {name}" if share > 0.5 else f"The model cannot read much of {name}"
    )
    return [f"{cause}, whose characters it does not know."] if share > LARGELY_UNKNOWN else []


def about_options(options: Sequence[str], readings: Sequence[int], unknown: Sequence[float]) -> list[str]:
    """For each option, `readings` has a number that those with the same tokens share."""
    alike = map_reduce(range(len(options)), readings.__getitem__).values()
    unread = [at for at, share in enumerate(unknown) if share > LARGELY_UNKNOWN]
    return [
        *(about_unknown(_named(unread), min(unknown[at] for at in unread)) if unread else []),
        *(
            f"The model cannot tell {_named(group)} apart, and gives them equal probabilities."
            for group in alike
            if len({options[at].strip() for at in group}) > 1
        ),
    ]


def _named(indices: list[int]) -> str:
    *others, last = (str(at + 1) for at in indices)
    return f"options {', '.join(others)} and {last}" if others else f"option {last}"


@dataclass(frozen=True)
class FittedQuestion:
    """A question that fits the window beside `passage_length` tokens of its passage.

    `option_order` finds each of the user's options in `tokens`. `truncated` says that `tokens` were cut,
    or leave the passage less than a quarter of the window.
    """

    tokens: QuestionTokens
    passage_length: int
    truncated: bool
    option_order: list[int]
    warnings: tuple[str, ...] = ()


class Layout(Registrable):
    """Says what the encoder reads together. A subclass implements `overhead` and `place`.

    How much of a passage fits in `max_length` positions depends on that question alone. A question and its
    options are cut only if they overflow by themselves.
    """

    def __init__(self, tokenizer: TextTokenizer, max_length: int) -> None:
        self.tokenizer = tokenizer
        self.max_length = max_length
        # Keys that stand under `layout` in a config, and are passed on to the backbones.
        self.backbone_settings: dict[str, Any] = {}
        # While a model trains, so that it cannot learn a question's key by its letter.
        self.shuffles_options = False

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

    def option_wording(self, option: str) -> str:
        return option

    def passage_room(self, passage_length: int, overhead: int) -> int:
        return min(passage_length, self.max_length - overhead)

    def arrange(self, passage: Passage) -> list[PlacedQuestion]:
        """Cuts the end off a passage that does not fit."""
        tokens = self.tokenizer.passage(passage)
        return self.arrange_tokens(tokens, self.fit(passage, len(tokens)))

    def fit(self, passage: Passage, passage_length: int) -> list[FittedQuestion]:
        self.check(passage)
        return [self._fit(question, passage_length, passage.source) for question in passage.questions]

    def arrange_tokens(self, passage: PassageTokens, questions: list[FittedQuestion]) -> list[PlacedQuestion]:
        """`passage` may be any part of the one that the questions were fitted to."""
        fitted = [replace(fit, passage_length=min(fit.passage_length, len(passage))) for fit in questions]
        return [
            PlacedQuestion(
                [placements[index] for index in fit.option_order],
                passage.sentence_ids[: fit.passage_length],
                truncated=fit.truncated or fit.passage_length < len(passage),
                warnings=(*about_unknown("the passage", passage.unknown), *fit.warnings),
            )
            for fit, placements in zip(fitted, self.place(passage.ids, fitted), strict=True)
        ]

    def _fit(self, question: Question, passage_length: int, source: str) -> FittedQuestion:
        options, wording = shown_options(question), self.wording(question)
        if self.shuffles_options and not points_to_others(question):
            # torch's generator, because a recovered run restores that one to the very batch.
            options = [options[at] for at in torch.randperm(len(options))]
        question_ids, *option_ids = self.tokenizer.ids(wording, *map(self.option_wording, options))
        ids_of = dict(zip(options, option_ids, strict=True))
        shown = option_ids if points_to_others(question) else list(unique_everseen(option_ids, tuple))
        whole = tokens = QuestionTokens(question_ids, shown)
        least = min(passage_length, self.max_length // 4)
        if self.overhead(whole) >= self.max_length:
            # Shorten the longest texts first, and leave the passage a quarter of the window.
            budget = self.max_length - least
            lengths = range(1, self.max_length)
            longest = bisect_right(lengths, budget, key=lambda length: self.overhead(whole.cut(length)))
            if longest == 0:
                raise InputError(f"the options do not fit a max_length of {self.max_length} tokens", source)
            tokens = whole.cut(longest)
        room = self.passage_room(passage_length, self.overhead(tokens))
        truncated = tokens != whole or self.passage_room(least, self.overhead(tokens)) < least
        # Options that come to the same tokens, by themselves or once cut, share the first one's place.
        order = [tokens.options.index(tokens.options[shown.index(ids_of[each])]) for each in question.options]
        unknown = [self.tokenizer.unknown_share(each, ids_of[each]) for each in question.options]
        warnings = about_unknown("the question", self.tokenizer.unknown_share(wording, question_ids))
        warnings += about_options(question.options, order, unknown)
        return FittedQuestion(tokens, room, truncated, order, tuple(warnings))
