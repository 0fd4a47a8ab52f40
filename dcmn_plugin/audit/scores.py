"""What a model's readings say of a question's key, as three scores from 0 to 1."""

import math
from typing import NamedTuple

from dcmn_plugin.audit.question_types import is_about_language
from dcmn_plugin.audit.readings import Reading
from dcmn_plugin.audit.wording import others_than, pooled, topic_stems
from dcmn_plugin.data import Passage, Question


class Weights(NamedTuple):
    """For the runner-up's log odds against three rivals, and for the words that it shares with the first."""

    against_none: float
    against_first: float
    against_rest: float
    shared_words: float
    bias: float


# A logistic regression's, on the items of benchmarks.audit.second_answers. Where the runner-up is the key,
# its author vouches for it, and it is the model's choice that is in doubt.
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


def wrong_key_score(question: Question, reading: Reading) -> float | None:
    """From 0 to 1: the likeliest other answer's share of its own and the key's probability."""
    if question.answer is None:
        return None
    probabilities = pooled(question, reading.answer["probabilities"])
    rival = max((probabilities[at] for at in others_than(question, question.answer)), default=0.0)
    return rival / (rival + probabilities[question.answer])


# A logistic regression's, for each of `fault_signs`, by benchmarks.audit.readers.
FAULT_WEIGHTS, FAULT_BIAS = (0.65, 1.54), -2.1
# The share of faulty questions among those that the weights were fitted to.
USUAL_FAULTS = 0.086
# Past these odds a model's certainty tells nothing more.
_SUREST = 1e-3


def can_be_judged(passage: Passage, question: Question, reading: Reading) -> bool:
    """Whether the model had all that a reader needs to check the key."""
    is_read = reading.is_whole and reading.answer["passage_read"] == 1
    return question.answer is not None and is_read and bool(passage.text) and not is_about_language(question)


def fault_signs(question: Question, reading: Reading) -> list[float]:
    """The log odds against the key, and the probability that the passage does not say."""
    of_key = pooled(question, reading.answer["probabilities"])[question.answer or 0]
    return [_log_ratio(max(1 - of_key, _SUREST), max(of_key, _SUREST)), reading.unsaid]


def fault_score(passage: Passage, question: Question, reading: Reading) -> float | None:
    """How likely it is that most careful readers would not choose the key."""
    if question.answer is None:
        return None
    if not reading.is_whole:
        return USUAL_FAULTS
    signs = zip(FAULT_WEIGHTS, fault_signs(question, reading), strict=True)
    log_odds = FAULT_BIAS + sum(weight * sign for weight, sign in signs)
    if not can_be_judged(passage, question, reading):  # so the model's view counts for half
        log_odds = (log_odds + _log_ratio(USUAL_FAULTS, 1 - USUAL_FAULTS)) / 2
    return 1 / (1 + math.exp(-log_odds))
