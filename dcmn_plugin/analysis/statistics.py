"""Figures about a question set, and about a model's answers to it."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean, pstdev

from more_itertools import map_reduce

from dcmn_plugin.data import Passage
from dcmn_plugin.data.words import words_of

CALIBRATION_BINS = 10


def describe(passages: Sequence[Passage]) -> dict[str, float]:
    """A passage that several lines repeat counts once."""
    distinct = {passage.text: passage for passage in passages}.values()
    questions = [question for passage in passages for question in passage.questions]
    words = [words_of(passage.text) for passage in distinct]
    counted = "entities" if all(question.is_cloze for question in questions) else "options"
    figures: dict[str, float] = {
        "passages": len(distinct),
        "questions": len(questions),
        "questions with a key": sum(question.answer is not None for question in questions),
        "distinct words in passages": len({word for of_passage in words for word in of_passage}),
    }
    for name, counts in {
        "words in a passage": list(map(len, words)),
        "sentences in a passage": [len(passage.sentences) for passage in distinct],
        "words in a question": [len(words_of(question.text)) for question in questions],
        f"{counted} for a question": [len(question.options) for question in questions],
    }.items():
        figures |= {f"{name}, mean": round(fmean(counts), 1), f"{name}, most": max(counts)}
    return figures


def key_spread(passages: Sequence[Passage]) -> dict[int, int]:
    """How many keys lie at each index. A cloze question's entities are in order of first mention."""
    keys = Counter(q.answer for passage in passages for q in passage.questions if q.answer is not None)
    return {index: keys[index] for index in range(max(keys, default=-1) + 1)}


def mean_and_margin(values: Sequence[float]) -> tuple[float, float]:
    """The margin is half the width of the 95% interval."""
    return fmean(values), 1.96 * pstdev(values) / len(values) ** 0.5


def wilson_interval(right: Sequence[bool]) -> tuple[float, float]:
    """At 95%. Unlike a margin, it holds for a handful of questions, and when all are right or wrong."""
    from scipy.stats import binomtest  # slow to import

    return binomtest(sum(right), len(right)).proportion_ci(method="wilson")


def calibration_error(confidences: Sequence[float], right: Sequence[bool]) -> float:
    """The expected gap between confidence and accuracy, over ten bins of equal width."""
    bins = map_reduce(
        zip(confidences, right, strict=True),
        lambda pair: min(int(pair[0] * CALIBRATION_BINS), CALIBRATION_BINS - 1),
        lambda pair: pair[0] - pair[1],
        sum,
    )
    return sum(map(abs, bins.values())) / len(right)
