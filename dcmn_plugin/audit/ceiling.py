"""The share of a test's questions that a careful reader could get right."""

from collections.abc import Sequence

import numpy

from dcmn_plugin.answering.statistics import Estimate
from dcmn_plugin.audit.scores import USUAL_FAULTS

SHARES = numpy.linspace(0, 1, 401)[1:-1]
# The log of a beta distribution: before a test is seen, it likely has few faults.
_PRIOR = -0.5 * numpy.log(SHARES) + 2 * numpy.log1p(-SHARES)
# The scores' log odds may all be off by about this, however many questions there are.
COMMON_ERROR = 0.15
_NORMAL_QUANTILES = numpy.array([-1.59, -0.97, -0.59, -0.28, 0, 0.28, 0.59, 0.97, 1.59])


def ceiling_of(fault_scores: Sequence[float]) -> Estimate:
    """The scores assume the usual share of faults, so their mean would barely move on a worse test.

    So each is turned into a likelihood ratio, and every share is weighed by how well it explains them.
    """
    from scipy.special import logit, softmax  # slow to import

    log_ratios, counts = numpy.unique(
        (logit(fault_scores) - logit(USUAL_FAULTS)).round(1), return_counts=True
    )
    # (errors, shares, distinct scores)
    ratios = numpy.exp(log_ratios + COMMON_ERROR * _NORMAL_QUANTILES[:, None, None])
    fits = numpy.log1p(SHARES[:, None] * (ratios - 1)) @ counts + _PRIOR
    below = softmax(fits, axis=1).mean(axis=0).cumsum()
    return Estimate(
        *(round(1 - each, 3) for each in numpy.interp([0.5, 0.975, 0.025], below, SHARES).tolist())
    )
