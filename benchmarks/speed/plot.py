"""Draws accuracy against speed from what `benchmarks.speed` saved."""

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

from benchmarks.speed.systems import READY
from dcmn_plugin.answering.statistics import accuracy_interval


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    parser.add_argument("--output", default="docs/speed.png")
    args = parser.parse_args()
    figure = Figure(figsize=(7.5, 4), layout="constrained")
    axes = figure.subplots()
    for name, model in READY.items():
        results = json.loads((args.runs / f"speed_{name}.json").read_text())
        for result in results:
            rate, estimate = (
                result["questions_a_second"],
                accuracy_interval(result["right"], result["passages"]),
            )
            mean, low, high = (100 * each for each in (estimate.mean, estimate.low, estimate.high))
            style = {"fmt": "o", "c": "C0"} if result["peer"] else {"fmt": "s", "c": "grey"}
            axes.errorbar(rate, mean, [[mean - low], [high - mean]], **style)
            label = result["name"].partition(",")[0].replace(" ", "\n")
            height, side = (low - 0.3, "top") if name == "fast" else (high + 0.3, "bottom")
            axes.text(rate, height, label, ha="center", va=side, size=8)
        slowest = min(each["questions_a_second"] for each in results)
        axes.text(slowest / 1.15, mean, model.partition("/")[2], ha="right", size=9)
    axes.set(xscale="log", xlabel="Questions a second on two CPU cores", ylabel="Accuracy on RACE dev (%)")
    axes.set_title("Ours (blue), and the same models in other engines (grey)", size=10)
    axes.set_xticks([0.5, 1, 2, 5, 10])
    axes.minorticks_off()
    axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.margins(0.25, 0.15)
    figure.savefig(args.output, dpi=110)


if __name__ == "__main__":
    main()
