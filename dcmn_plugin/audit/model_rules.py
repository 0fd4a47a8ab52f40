"""Faults that a model's probabilities show. docs/audit.md has these thresholds' measured rates."""

import math
from functools import lru_cache
from typing import NamedTuple

from dcmn_plugin.audit.findings import Case, Finding, joined, option_named, per_cent, rule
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


WRONG_KEY = 0.915
SECOND_ANSWER, CLOSE_DISTRACTOR = 0.75, 0.55
SURE_WITHOUT_PASSAGE = 0.97
# A distractor is weak below this probability with the passage, and this part of an even share without it.
NEVER_PICKED, SELDOM_GUESSED = 0.01, 0.25

_passage_stems = lru_cache(1)(topic_stems)


def wrong_key_score(question: Question, reading: Reading) -> float | None:
    """From 0 to 1: the likeliest other answer's share of its own and the key's probability."""
    if question.answer is None:
        return None
    probabilities = pooled(question, reading.answer["probabilities"])
    rival = max((probabilities[at] for at in others_than(question, question.answer)), default=0.0)
    return rival / (rival + probabilities[question.answer])


def _strongest_doubt(case: Case) -> str | None:
    """Only one of four doubts about the key is raised, since they would repeat each other."""
    question, reading = case.question, case.reading
    # A model that could not read the whole question has nothing to say about it.
    if not reading.is_whole or (score := wrong_key_score(question, reading)) is None:
        return None
    if score > 0.5 and reading.answer["passage_read"] < 1:
        return "disputed_key"
    if score >= WRONG_KEY:
        return "wrong_key"
    second, strength = runner_up(question, reading) if reading.second else (None, 0.0)
    if strength >= SECOND_ANSWER:
        return "second_answer"
    if score > 0.5:
        return "disputed_key"
    return "close_distractor" if strength >= CLOSE_DISTRACTOR and second != question.answer else None


def _preference(case: Case, advice: str) -> Finding:
    question, answer, key = case.question, case.reading.answer, case.question.answer or 0
    probabilities, first = pooled(question, answer["probabilities"]), answer["index"]
    return Finding(
        f"The key is {option_named(question, key)}, but the model gives it {per_cent(probabilities[key])} "
        f"and gives {option_named(question, first)} {per_cent(probabilities[first])}. {advice}",
        wrong_key_score(question, case.reading) or 0.0,
        _best_sentence(answer),
    )


@rule("error", 0.9, "Key looks wrong")
def wrong_key(case: Case) -> Finding | None:
    if _strongest_doubt(case) != "wrong_key":
        return None
    return _preference(case, f"Check whether the key should be {letter(case.reading.answer['index'])}.")


@rule("advice", 0.9, "Model leans another way")
def disputed_key(case: Case) -> Finding | None:
    if _strongest_doubt(case) != "disputed_key":
        return None
    if (share := case.reading.answer["passage_read"]) < 1:
        return _preference(
            case, f"It read only {per_cent(share)} of the passage, so the key may rest on the rest."
        )
    return _preference(case, "The question may only be hard; read it once more.")


@rule("warning", 0.9, "Second defensible option")
def second_answer(case: Case) -> Finding | None:
    question, reading, key = case.question, case.reading, case.question.answer or 0
    if _strongest_doubt(case) != "second_answer" or reading.second is None:
        return None
    second, strength = runner_up(question, reading)
    rival, shown = (reading.answer["index"], reading.answer) if second == key else (second, reading.second)
    return Finding(
        f"{option_named(question, rival)} may be right as well as the key, {option_named(question, key)}. "
        f"Reword {letter(rival)} or the question, so that only one option can be defended.",
        strength,
        _best_sentence(shown),
    )


@rule("advice", 0.9, "Distractor comes close")
def close_distractor(case: Case) -> Finding | None:
    if _strongest_doubt(case) != "close_distractor" or case.reading.second is None:
        return None
    second, strength = runner_up(case.question, case.reading)
    return Finding(
        f"The model agrees with the key, but finds support for {option_named(case.question, second)} too. "
        f"Check that the passage rules {letter(second)} out.",
        strength,
        _best_sentence(case.reading.second),
    )


@rule("warning", 0.5, "Needs no passage")
def answerable_without_passage(case: Case) -> Finding | None:
    question, reading, key = case.question, case.reading, case.question.answer
    if key is None or reading.blind is None or not reading.is_whole or not others_than(question, key):
        return None
    if (probability := pooled(question, reading.blind)[key]) < SURE_WITHOUT_PASSAGE:
        return None
    return Finding(
        f"With the passage removed, the model still gives the key {per_cent(probability)}. Ask about "
        "something that only the passage tells, or make the distractors as plausible as the key.",
        probability,
    )


@rule("advice", 0.1, "Weak distractor")
def weak_distractor(case: Case) -> str | None:
    question, reading, key = case.question, case.reading, case.question.answer
    if key is None or reading.blind is None or not reading.is_whole:
        return None
    if len(question.options) < 3 or points_to_others(question):
        return None
    blind = pooled(question, reading.blind)
    weak = [
        at
        for at in others_than(question, key)
        if reading.answer["probabilities"][at] < NEVER_PICKED
        and blind[at] < SELDOM_GUESSED / len(question.options)
        and (words := topic_stems(question.options[at]))
        and words.isdisjoint(_passage_stems(case.passage.text))
        and words.isdisjoint(topic_stems(question.text))
    ]
    if not weak:
        return None
    it = "it" if len(weak) == 1 else "them"
    return (
        f"Hardly anyone would pick {joined(option_named(question, at) for at in weak)}: nothing in the "
        f"passage or the question supports {it}, and the model rules {it} out even without the passage. "
        f"Rewrite {it} from something that the passage mentions."
    )


def _best_sentence(answer: Answer) -> str:
    return answer["evidence"][0]["text"] if answer["evidence"] else ""
