"""Whether another option can be defended as well as the key."""

import math
from typing import NamedTuple

from dcmn_plugin.analysis.options import others_than, pooled
from dcmn_plugin.analysis.readings import Reading
from dcmn_plugin.data import Question

# A logistic regression's, rounded. They were fitted on the first 164 pairs of benchmarks/second_answers.py.
HOLDS_UP, STANDS_OUT, IS_THE_KEY, BIAS = 0.35, 0.5, 2.2, -1.4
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
    odds = math.exp(
        HOLDS_UP * _log_ratio(again[option], again[first])
        + (STANDS_OUT * _log_ratio(once[option], sum(rest)) if rest else 0.0)
        + IS_THE_KEY * (option == key)
        + BIAS
    )
    return RunnerUp(option, odds / (1 + odds))


def _log_ratio(above: float, below: float) -> float:
    return math.log(max(above, _LEAST_PROBABILITY) / max(below, _LEAST_PROBABILITY))
