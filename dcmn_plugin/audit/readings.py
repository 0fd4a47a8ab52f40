"""Asks a model each question in up to three ways. None depends on the key, so a new key needs no reading."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from dcmn_plugin.data import Passage, Question
from dcmn_plugin.encoding.layouts.option_order import points_to_others, shown_options
from dcmn_plugin.models.answering import questions_of

Answer = dict[str, Any]
# Passages, and words for the progress bar → an answer for each of their questions.
Answerer = Callable[[Sequence[Passage], str], list[Answer]]

NONE_OF_THEM = "None of the above"
# Where the other options together get less than this, the question is not asked again.
LEAST_DOUBT = 0.02


@dataclass(frozen=True)
class Reading:
    """`answer` is to the question as it stands, and `blind` has the probabilities without the passage.

    `second` is the answer once the model's choice has been replaced by "None of the above". Its indices are
    the question's own, so that the replaced option's stands for "None of the above".
    """

    answer: Answer
    second: Answer | None = None
    blind: list[float] | None = None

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
        )
        for at, answer in enumerate(answers)
    ]


def _is_worth_asking_again(question: Question, answer: Answer) -> bool:
    return (
        1 - max(answer["probabilities"]) >= LEAST_DOUBT
        and len(set(question.options)) == len(question.options) > 2
        and not (question.is_cloze or points_to_others(question) or answer["warnings"])
    )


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
