"""Compares a variant's runs with a reference's, question by question and seed by seed."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from allennlp.common.checks import ConfigurationError

from dcmn_plugin.answering.statistics import Estimate, accuracy_interval, difference_interval
from dcmn_plugin.study.runs import Run


def check_paired(runs: Sequence[Run]) -> None:
    if len({run.scored_on for run in runs}) > 1:
        raise ConfigurationError("the runs were scored on different questions; give one set with --data")


def compare(runs: Sequence[Run], reference: Sequence[Run]) -> dict[str, Any]:
    """Both have a run for each seed. A margin is half of its interval's width."""
    check_paired([*runs, *reference])
    marks, passages = [run.marks for run in runs], runs[0].passages
    accuracy = accuracy_interval(marks, passages)
    difference = difference_interval([run.marks for run in reference], marks, passages)
    return {
        "accuracy": accuracy.mean,
        "accuracy_interval": accuracy.interval,
        "accuracy_margin": accuracy.margin,
        "by_seed": list(map(fmean, marks)),
        "difference": difference.mean,
        "difference_interval": difference.interval,
        "difference_margin": difference.margin,
        "curves": [run.curves for run in runs],
    }


def in_points(compared: dict[str, Any], figure: str) -> str:
    """`figure` is `accuracy` or `difference`."""
    return Estimate(compared[figure], *compared[f"{figure}_interval"]).in_points(
        signed=figure == "difference"
    )
