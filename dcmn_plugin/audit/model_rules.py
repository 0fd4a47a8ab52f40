"""Faults that a model's probabilities show. docs/audit.md has these thresholds' measured rates."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from dcmn_plugin.audit.findings import Finding, joined, option_named, per_cent
from dcmn_plugin.audit.readings import Answer, Reading
from dcmn_plugin.audit.wording import others_than, pooled, topic_stems
from dcmn_plugin.data import Question
from dcmn_plugin.data.records import letter
from dcmn_plugin.encoding.layouts.option_order import points_to_others


class Weights(NamedTuple):
    """For the runner-up's log odds against three rivals, and for the words that it shares with the first."""

    against_none: float
    against_first: float
    against_rest: float
    shared_words: float
    bias: float


# A logistic regression's, on the items of benchmarks/second_answers.py. Where the runner-up is the key, its
# author vouches for it, and it is the model's choice that is in doubt.
FOR_THE_KEY = Weights(0.36, -0.54, 0.0, 2.1, -0.5)
FOR_A_DISTRACTOR = Weights(0.21, 0.19, 0.51, 2.1, -1.0)
_LEAST_PROBABILITY = 1e-9


class RunnerUp(NamedTuple):
    """`score` is from 0 to 1, and higher where `option` is likelier to be right beside the model's choice."""

    option: int
    score: float


def runner_up(question: Question, reading: Reading) -> RunnerUp:
    """It is the key, if the model chose something else: then its author and the model each defend one."""
    first, key = reading.answer["index"], question.answer
    if not (others := others_than(question, first)):
        return RunnerUp(first, 0.0)
    once = pooled(question, reading.answer["probabilities"])
    # In the second reading, "None of the above" has the first choice's index.
    again = reading.second["probabilities"] if reading.second else once
    option = key if key is not None and key in others else max(others, key=lambda at: once[at] * again[at])
    rest = [reading.answer["probabilities"][at] for at in others_than(question, option) if at in others]
    weights = FOR_THE_KEY if option == key else FOR_A_DISTRACTOR
    odds = math.exp(
        weights.against_none * _log_ratio(again[option], again[first])
        + weights.against_first * _log_ratio(once[option], once[first])
        + weights.against_rest * (_log_ratio(once[option], sum(rest)) if rest else 0.0)
        + weights.shared_words * _shared_words(question, first, option)
        + weights.bias
    )
    return RunnerUp(option, odds / (1 + odds))


def _shared_words(question: Question, first: int, second: int) -> float:
    """From 0 to 1. Two right options often say one thing twice."""
    one, other = (topic_stems(question.options[at]) - topic_stems(question.text) for at in (first, second))
    return len(one & other) / max(1, len(one | other))


def _log_ratio(above: float, below: float) -> float:
    return math.log(max(above, _LEAST_PROBABILITY) / max(below, _LEAST_PROBABILITY))


WRONG_KEY = 0.915
SECOND_ANSWER, CLOSE_DISTRACTOR = 0.75, 0.55
SURE_WITHOUT_PASSAGE = 0.97
# A distractor is weak below this probability with the passage, and this part of an even share without it.
NEVER_PICKED, SELDOM_GUESSED = 0.01, 0.25


def wrong_key_score(question: Question, reading: Reading) -> float | None:
    """From 0 to 1: the likeliest other answer's share of its own and the key's probability."""
    if question.answer is None:
        return None
    probabilities = pooled(question, reading.answer["probabilities"])
    rival = max((probabilities[at] for at in others_than(question, question.answer)), default=0.0)
    return rival / (rival + probabilities[question.answer])


def model_findings(question: Question, reading: Reading, passage_stems: set[str]) -> Iterator[Finding]:
    """A model that could not read the whole question has nothing to say about it."""
    if not reading.is_whole or (key := question.answer) is None:
        return
    if doubt := _doubt(question, key, reading):
        yield doubt
    if reading.blind is not None:
        blind = pooled(question, reading.blind)
        if blind[key] >= SURE_WITHOUT_PASSAGE and others_than(question, key):
            yield Finding(
                "answerable_without_passage",
                f"With the passage removed, the model still gives the key {per_cent(blind[key])}. Ask about "
                "something that only the passage tells, or make the distractors as plausible as the key.",
                blind[key],
            )
        yield from _weak_distractors(question, key, reading.answer, blind, passage_stems)


def _doubt(question: Question, key: int, reading: Reading) -> Finding | None:
    """The strongest of four doubts about the key, which would otherwise repeat each other."""
    probabilities, first = pooled(question, reading.answer["probabilities"]), reading.answer["index"]
    score = wrong_key_score(question, reading) or 0.0
    prefers = (
        f"The key is {option_named(question, key)}, but the model gives it {per_cent(probabilities[key])} "
        f"and gives {option_named(question, first)} {per_cent(probabilities[first])}."
    )
    if score > 0.5 and (share := reading.answer["passage_read"]) < 1:
        advice = f"It read only {per_cent(share)} of the passage, so the key may rest on another part."
        return Finding("disputed_key", f"{prefers} {advice}", score, _best_sentence(reading.answer))
    if score >= WRONG_KEY:
        advice = f"Check whether the key should be {letter(first)}."
        return Finding("wrong_key", f"{prefers} {advice}", score, _best_sentence(reading.answer))
    second, strength = runner_up(question, reading)
    if reading.second is not None and strength >= SECOND_ANSWER:
        rival, shown = (first, reading.answer) if second == key else (second, reading.second)
        return Finding(
            "second_answer",
            f"{option_named(question, rival)} may be right as well as the key, "
            f"{option_named(question, key)}. "
            f"Reword {letter(rival)} or the question, so that only one option can be defended.",
            strength,
            _best_sentence(shown),
        )
    if score > 0.5:
        advice = "The question may only be hard; read it once more."
        return Finding("disputed_key", f"{prefers} {advice}", score, _best_sentence(reading.answer))
    if reading.second is not None and strength >= CLOSE_DISTRACTOR and second != key:
        return Finding(
            "close_distractor",
            f"The model agrees with the key, but finds support for {option_named(question, second)} too. "
            f"Check that the passage rules {letter(second)} out.",
            strength,
            _best_sentence(reading.second),
        )
    return None


def _weak_distractors(
    question: Question, key: int, answer: Answer, blind: list[float], passage_stems: set[str]
) -> Iterator[Finding]:
    if len(question.options) < 3 or points_to_others(question):
        return
    support = passage_stems | topic_stems(question.text)
    weak = [
        at
        for at in others_than(question, key)
        if answer["probabilities"][at] < NEVER_PICKED
        and blind[at] < SELDOM_GUESSED / len(question.options)
        and (words := topic_stems(question.options[at]))
        and not words & support
    ]
    if weak:
        it = "it" if len(weak) == 1 else "them"
        yield Finding(
            "weak_distractor",
            f"Hardly anyone would pick {joined(option_named(question, at) for at in weak)}: nothing in the "
            f"passage or the question supports {it}, and the model rules {it} out even without the passage. "
            f"Rewrite {it} from something that the passage mentions.",
        )


def _best_sentence(answer: Answer) -> str:
    return answer["evidence"][0]["text"] if answer["evidence"] else ""
