"""Whether another option can be defended as well as the key."""

import math
from typing import NamedTuple

from dcmn_plugin.analysis.options import others_than, pooled
from dcmn_plugin.analysis.readings import Reading
from dcmn_plugin.analysis.vocabulary import topic_stems
from dcmn_plugin.data import Question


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
