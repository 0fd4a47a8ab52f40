import base64
import io
from typing import Any

from matplotlib.figure import Figure


def plot_differences(results: list[dict[str, Any]], as_curve: bool) -> str:
    """A data URL, so that the report needs no other file."""
    names = [each["name"] for each in results]
    gains, margins = ([100 * each[key] for each in results] for key in ("difference", "difference_margin"))
    figure = Figure(figsize=(7, 3 if as_curve else 1 + 0.35 * len(results)), layout="constrained")
    axes, label = figure.subplots(), "Points of accuracy, against the config"
    if as_curve:
        axes.errorbar(names, gains, yerr=margins, fmt="o-", capsize=3)
        axes.axhline(0, color="grey", linewidth=1)
        axes.set_ylabel(label)
    else:
        axes.errorbar(gains, names, xerr=margins, fmt="o", capsize=3)
        axes.axvline(0, color="grey", linewidth=1)
        axes.set(xlabel=label, ylim=(len(names) - 0.5, -0.5))
    image = io.BytesIO()
    figure.savefig(image, format="svg")
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
