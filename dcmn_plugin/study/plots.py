"""The ablation's plots, as data URLs, so that the report needs no other file."""

import base64
import io
from typing import Any

from matplotlib.figure import Figure

_CURVES = {"training_loss": "Training loss", "validation_accuracy": "Validation accuracy"}
_DASHES, _COLOURS = ("-", "--", ":"), 10


def plot_differences(results: list[dict[str, Any]], as_curve: bool) -> str:
    names = [_plain(each["name"]) for each in results]
    gains = [100 * each["difference"] for each in results]
    errors = [
        [100 * abs(each["difference_interval"][end] - each["difference"]) for each in results]
        for end in (0, 1)
    ]
    figure = Figure(figsize=(7, 3 if as_curve else 1 + 0.35 * len(results)), layout="constrained")
    axes, label = figure.subplots(), "Points of accuracy, against the config"
    if as_curve:
        axes.errorbar(names, gains, yerr=errors, fmt="o-", capsize=3)
        axes.axhline(0, color="grey", linewidth=1)
        axes.set_ylabel(label)
    else:
        axes.errorbar(gains, names, xerr=errors, fmt="o", capsize=3)
        axes.axvline(0, color="grey", linewidth=1)
        axes.set(xlabel=label, ylim=(len(names) - 0.5, -0.5))
    return _as_url(figure)


def plot_learning(reference: dict[str, Any], results: list[dict[str, Any]]) -> str:
    """A line for each seed, in its variant's colour."""
    styles = [{"color": f"C{at}", "linestyle": _DASHES[at // _COLOURS % 3]} for at in range(len(results))]
    styles, results = [{"color": "black"}, *styles], [reference | {"name": "the config"}, *results]
    figure = Figure(figsize=(9, max(3.2, 0.25 * len(results))), layout="constrained")
    lines = {}
    for axes, (curve, label) in zip(figure.subplots(1, 2), _CURVES.items(), strict=True):
        axes.set(xlabel="Training questions seen", ylabel=label)
        for at, (result, style) in enumerate(zip(results, styles, strict=True)):
            for points in (each[curve] for each in result["curves"]):
                seen, values = [point[0] for point in points], [point[1] for point in points]
                (lines[at],) = axes.plot(seen, values, marker=".", linewidth=1, alpha=0.8, **style)
    figure.legend(lines.values(), [_plain(each["name"]) for each in results], loc="outside right upper")
    return _as_url(figure)


def _plain(name: str) -> str:
    """matplotlib takes text between dollar signs for a formula."""
    return name.replace("$", r"\$")


def _as_url(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="svg")
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
