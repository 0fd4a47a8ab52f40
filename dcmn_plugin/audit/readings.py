"""Asks a model each question in up to four ways. None depends on the key, so a new key needs no reading."""

import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy

from dcmn_plugin.audit.question_types import is_about_language, question_type
from dcmn_plugin.audit.wording import DENIAL
from dcmn_plugin.data import Passage, Question
from dcmn_plugin.encoding.layouts.option_order import DOES_NOT_SAY, points_to_others, shown_options
from dcmn_plugin.models.answering import questions_of

Answer = dict[str, Any]
# Passages, and words for the progress bar → an answer for each of their questions.
Answerer = Callable[[Sequence[Passage], str], list[Answer]]

NONE_OF_THEM = "None of the above"
# Where the other options together get less than these, the question is not asked in that way.
LEAST_DOUBT, LEAST_DOUBT_OF_THE_PASSAGE = 0.02, 0.1
# A server gives probabilities for only so many letters.
MOST_OPTIONS_TO_ADD_TO = 10
_LEAVES_IT_OPEN = re.compile(
    r"\bnot (given|stated|mentioned|specified|enough information)|\b(not|n.t) (say|be determined)|unknown",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Reading:
    """`answer` is to the question as it stands, and `blind` has the probabilities without the passage.

    `second` is the answer once the model's choice has been replaced by "None of the above". Its indices are
    the question's own, so that the replaced option's stands for "None of the above".
    `with_way_out` has the probabilities once "The passage does not say" has been added as the last option.
    """

    answer: Answer
    second: Answer | None = None
    blind: list[float] | None = None
    with_way_out: list[float] | None = None
    temperature: float = 1.0

    @property
    def unsaid(self) -> float:
        return self.with_way_out[-1] if self.with_way_out else 0.0

    def at_temperature(self, temperature: float) -> "Reading":
        if temperature == 1:
            return self

        def scaled(probabilities: list[float]) -> list[float]:
            powers = [max(each, sys.float_info.min) ** (1 / temperature) for each in probabilities]
            return (numpy.array(powers) / sum(powers)).tolist()

        def of_answer(answer: Answer) -> Answer:
            return answer | {"probabilities": scaled(answer["probabilities"])}

        second, blind, way_out = self.second, self.blind, self.with_way_out
        others = second and of_answer(second), blind and scaled(blind), way_out and scaled(way_out)
        return Reading(of_answer(self.answer), *others, temperature)

    @property
    def is_whole(self) -> bool:
        """Whether the model could read all of the question."""
        return not (self.answer["warnings"] or self.answer["truncated"])


def read_questions(passages: Sequence[Passage], ask: Answerer, follows_prompts: bool) -> list[Reading]:
    """Only a model that `follows_prompts` knows what "None of the above" means."""
    asked, answers = questions_of(passages), ask(passages, "answering")
    again = {
        at: without_option(asked[at][1], answer["index"])
        for at, answer in enumerate(answers)
        if follows_prompts and _is_worth_asking_again(asked[at][1], answer)
    }
    seconds = _answers_to(again, passages, ask, "asking again")
    open_ones = {
        at: with_way_out(question)
        for at, (passage, question) in enumerate(asked)
        if at in again and passage.text and _may_be_unsaid(question, answers[at])
    }
    ways_out = _answers_to(open_ones, passages, ask, "asking whether the passage says")
    # A cloze question's entities mean nothing without their passage.
    blinded = {
        at: question
        for at, (passage, question) in enumerate(asked)
        if passage.text and not question.is_cloze and not answers[at]["warnings"]
    }
    blinds = _answers_to(blinded, [replace(each, text="") for each in passages], ask, "without the passage")
    return [
        Reading(
            answer,
            in_own_order(seconds[at], again[at], asked[at][1], answer["index"]) if at in again else None,
            blinds[at]["probabilities"] if at in blinds else None,
            ways_out[at]["probabilities"] if at in ways_out else None,
        )
        for at, answer in enumerate(answers)
    ]


def _is_worth_asking_again(question: Question, answer: Answer) -> bool:
    return (
        1 - max(answer["probabilities"]) >= LEAST_DOUBT
        and len(set(question.options)) == len(question.options) > 2
        and not (question.is_cloze or points_to_others(question) or answer["warnings"])
    )


def _may_be_unsaid(question: Question, answer: Answer) -> bool:
    """No passage states its own title, or what is "not true". And a question may offer the way out itself."""
    return (
        1 - max(answer["probabilities"]) >= LEAST_DOUBT_OF_THE_PASSAGE
        and answer["passage_read"] == 1
        and len(question.options) < MOST_OPTIONS_TO_ADD_TO
        and question_type(question.text) == "detail"
        and not (DENIAL.search(question.text) or is_about_language(question))
        and not any(map(_LEAVES_IT_OPEN.search, question.options))
    )


def with_way_out(question: Question) -> Question:
    return Question(question.text, (*reversed(shown_options(question)), DOES_NOT_SAY))


def without_option(question: Question, index: int) -> Question:
    """The others come in the reverse of the order that the model first saw, so its second view is fresh."""
    others = [option for option in reversed(shown_options(question)) if option != question.options[index]]
    return Question(question.text, (*others, NONE_OF_THEM))


def in_own_order(answer: Answer, changed: Question, question: Question, replaced: int) -> Answer:
    places = [*map(question.options.index, changed.options[:-1]), replaced]
    probabilities = [each for _, each in sorted(zip(places, answer["probabilities"], strict=True))]
    return answer | {"index": places[answer["index"]], "probabilities": probabilities}


def _answers_to(
    questions: dict[int, Question], passages: Sequence[Passage], ask: Answerer, task: str
) -> dict[int, Answer]:
    """Each of `questions` is asked in the place of the one that has its index in the whole set."""
    owners = [number for number, passage in enumerate(passages) for _ in passage.questions]
    asked = [
        replace(passages[number], questions=tuple(questions[at] for at in own))
        for number, own in groupby(questions, owners.__getitem__)
    ]
    return dict(zip(questions, ask(asked, task) if asked else [], strict=True))
