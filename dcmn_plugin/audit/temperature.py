"""Fits a model's temperature to the file's own keys, so that the audit's thresholds suit any model."""

from collections.abc import Sequence

import numpy
from more_itertools import map_reduce

from dcmn_plugin.audit.readings import Reading
from dcmn_plugin.audit.wording import others_than
from dcmn_plugin.models.answering import Asked

FEWEST_KEYS = 20
TEMPERATURES = 2 ** (numpy.arange(-48, 81) / 16)
WRONG_SHARES = numpy.arange(0.005, 0.4, 0.01)
# Before the keys are seen: about this share is wrong, and the model is this likely to be calibrated already.
USUALLY_WRONG, LIKELY_CALIBRATED = 0.1, 0.8
# An easy test makes a calibrated model look unsure, down to about this temperature.
ON_AN_EASY_TEST = 0.6


def fitted_temperature(asked: Asked, readings: Sequence[Reading]) -> float:
    """A key is either wrong, and then any other option, or drawn from the model's probabilities."""
    keyed = [
        (reading.answer["probabilities"], question.answer)
        for (_, question), reading in zip(asked, readings, strict=True)
        if question.answer is not None
        and reading.is_whole
        and len(others_than(question, question.answer)) == len(question.options) - 1 > 0
    ]
    if len(keyed) < FEWEST_KEYS:
        return 1.0
    from scipy.special import logsumexp, softmax  # slow to import

    # (temperatures, shares of wrong keys)
    likelihoods = numpy.zeros((len(TEMPERATURES), 1)) - WRONG_SHARES / USUALLY_WRONG
    wrong = WRONG_SHARES[:, None]
    for options, group in map_reduce(keyed, lambda each: len(each[0])).items():
        logits = numpy.log(numpy.maximum([each for each, _ in group], numpy.finfo(float).tiny))
        places = range(len(group)), [key for _, key in group]
        for row, temperature in zip(likelihoods, TEMPERATURES, strict=True):
            of_key = softmax(logits / temperature, axis=1)[places]
            row += numpy.log((1 - wrong) * of_key + wrong * (1 - of_key) / (options - 1)).sum(axis=1)
    prior = numpy.where(TEMPERATURES == 1, LIKELY_CALIBRATED, (1 - LIKELY_CALIBRATED) / len(TEMPERATURES))
    below = softmax(logsumexp(likelihoods, axis=1) + numpy.log(prior)).cumsum()
    median = float(TEMPERATURES[below.searchsorted(0.5)])
    return median if median >= 1 else min(1.0, median / ON_AN_EASY_TEST)
