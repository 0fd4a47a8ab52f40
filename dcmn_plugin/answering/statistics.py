"""Figures about a question set, and about a model's answers to it."""

import hashlib
import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy
from more_itertools import map_reduce
from numpy.typing import ArrayLike

from dcmn_plugin.data import Passage
from dcmn_plugin.data.entities import ENTITY
from dcmn_plugin.data.words import words_of

CALIBRATION_BINS = 10
RESAMPLES = 2000


class Estimate(NamedTuple):
    """A mean and its 95% interval."""

    mean: float
    low: float
    high: float

    @property
    def interval(self) -> list[float]:
        return [self.low, self.high]

    @property
    def margin(self) -> float:
        """Half the interval's width. The mean need not lie at its middle."""
        return (self.high - self.low) / 2

    def in_points(self, signed: bool = False) -> str:
        """As in `75.3 (72.9 to 77.6)`. The ends are rounded outwards, so they never meet."""
        low, high = math.floor(round(1000 * self.low, 6)) / 10, math.ceil(round(1000 * self.high, 6)) / 10
        form = "+z.1f" if signed else "z.1f"
        return f"{100 * self.mean:{form}} ({low:{form}} to {high:{form}})"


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


def passage_label(text: str) -> Hashable:
    """What the questions on one passage share. A question with no passage stands alone."""
    # A cloze article numbers its entities afresh for each question.
    return hashlib.sha256(ENTITY.sub("@", text).encode()).digest() if text else object()


def passage_numbers(texts: Iterable[str]) -> list[int]:
    """From each question's passage text, its `passage_label` as a small number."""
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(label, len(numbers)) for label in map(passage_label, texts)]


def accuracy_interval(right: ArrayLike, passages: Sequence[Hashable]) -> Estimate:
    """`right` has a mark for each question, or a row of them for each seed. `passages` labels each question.

    This is Wilson's interval, for the number of independent questions that would vary as much as these do.
    So it stays between 0 and 1, and keeps a width when every answer is right.
    """
    mean, variance, quantile = _spread(right, passages)
    independent = mean * (1 - mean) / variance if variance > 1e-15 else len(passages)
    seeds = numpy.size(right) // len(passages)
    pull = quantile**2 / min(independent, seeds * len(passages))
    middle = (mean + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * mean * (1 - mean) + pull**2 / 4) / (1 + pull)
    return Estimate(mean, min(mean, max(0.0, middle - margin)), max(mean, min(1.0, middle + margin)))


def difference_interval(first: ArrayLike, second: ArrayLike, passages: Sequence[Hashable]) -> Estimate:
    """The second accuracy less the first, paired by question and by seed. Marks are as for an accuracy."""
    mean, variance, quantile = _spread(numpy.subtract(second, first, dtype=float), passages)
    # Two models that agree on these questions may differ on others, so count one more that they split.
    margin = quantile * math.sqrt(variance + len(passages) ** -2)
    return Estimate(mean, max(-1.0, mean - margin), min(1.0, mean + margin))


def mean_interval(values: ArrayLike, passages: Sequence[Hashable]) -> Estimate:
    """For scores other than right and wrong."""
    mean, variance, quantile = _spread(values, passages)
    return Estimate(mean, mean - quantile * math.sqrt(variance), mean + quantile * math.sqrt(variance))


def _spread(values: ArrayLike, passages: Sequence[Hashable]) -> tuple[float, float, float]:
    """The mean, its variance over other passages and other seeds, and the quantile for a 95% interval."""
    from scipy.stats import t  # slow to import

    by_seed = numpy.atleast_2d(numpy.asarray(values, dtype=float))
    # One passage cannot show how passages differ, so the interval is then for more questions on that one.
    labels = passages if len(set(passages)) > 1 else range(len(passages))
    seeds, count = len(by_seed), len(set(labels))
    if count == 1:
        return float(by_seed.mean()), 0.0, float(t.ppf(0.975, math.inf))
    resampled = _resampled_means(by_seed, labels)
    # A resample varies less than a new sample would, by this ratio.
    variance, quantile = resampled.mean(axis=0).var() * count / (count - 1), t.ppf(0.975, count - 1)
    if seeds > 1 and (of_seeds := by_seed.mean(axis=1).var(ddof=1) / seeds):
        # Seeds also differ by their luck on these passages, which has been counted already.
        luck = (resampled - resampled.mean(axis=0)).var(axis=1).sum() / (seeds - 1) / seeds
        variance = of_seeds + max(0.0, variance - min(luck, of_seeds))
        # Never narrower than Student's t on the seeds alone. Welch's blend covers as little as 90%.
        quantile = max(quantile, t.ppf(0.975, seeds - 1) * math.sqrt(of_seeds / variance))
    return float(by_seed.mean()), float(variance), float(quantile)


def _resampled_means(by_seed: numpy.ndarray, passages: Sequence[Hashable]) -> numpy.ndarray:
    """(seeds, resamples): each seed's mean, when whole passages are drawn again with replacement."""
    from scipy.stats import bootstrap  # slow to import

    questions = map_reduce(range(len(passages)), passages.__getitem__).values()
    # Sorted, so that the order of the questions changes no figure.
    sizes, *totals = numpy.array(sorted((len(each), *by_seed[:, each].sum(axis=1)) for each in questions)).T

    def means(drawn: numpy.ndarray, axis: int) -> numpy.ndarray:
        return numpy.array([each[drawn].sum(axis) for each in totals]) / sizes[drawn].sum(axis)

    batch = max(1, 10**6 // len(sizes))  # bounds the memory
    settings = {"n_resamples": RESAMPLES, "batch": batch, "method": "percentile", "rng": 0}
    return bootstrap([numpy.arange(len(sizes))], means, **settings).bootstrap_distribution


def calibration_error(confidences: Sequence[float], right: Sequence[bool]) -> float:
    """The expected gap between confidence and accuracy, over ten bins of equal width."""
    bins = map_reduce(
        zip(confidences, right, strict=True),
        lambda pair: min(int(pair[0] * CALIBRATION_BINS), CALIBRATION_BINS - 1),
        lambda pair: pair[0] - pair[1],
        sum,
    )
    return sum(map(abs, bins.values())) / len(right)
