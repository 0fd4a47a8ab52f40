"""Compares a question's options with each other."""

import unicodedata
from collections.abc import Sequence

from more_itertools import map_reduce

from dcmn_plugin.data import Question


def spaced(option: str) -> str:
    """Letter case and raised digits may be just what a question tests, so only spacing is ignored."""
    return " ".join(unicodedata.normalize("NFC", option).split())


def equal_options(options: Sequence[str]) -> list[list[int]]:
    """Each group of two or more indices whose options have the same text."""
    groups = map_reduce(range(len(options)), lambda index: spaced(options[index]))
    return [group for group in groups.values() if len(group) > 1]


def others_than(question: Question, index: int) -> list[int]:
    """The indices of the options with another text."""
    text = spaced(question.options[index])
    return [at for at, option in enumerate(question.options) if spaced(option) != text]


def pooled(question: Question, probabilities: Sequence[float]) -> list[float]:
    """Equal options split their probability, so each is given their sum."""
    totals = list(probabilities)
    for group in equal_options(question.options):
        for index in group:
            totals[index] = sum(probabilities[at] for at in group)
    return totals
