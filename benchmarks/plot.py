"""Draws accuracy against speed from what `benchmarks.speed` saved."""

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

from benchmarks.common import interval


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    parser.add_argument("--output", default="runs/speed.png")
    args = parser.parse_args()
    saved = [each for path in sorted(args.runs.glob("speed_*.json")) for each in json.loads(path.read_text())]
    shown = [each for each in saved if each["right"] and not each["onednn"]]
    figure = Figure(figsize=(7.5, 4), layout="constrained")
    axes = figure.subplots()
    for number, result in enumerate(shown):
        rate, count = result["questions_a_second"], len(result["right"])
        share = sum(result["right"]) / count
        margin = 100 * interval(share, count)
        axes.errorbar(
            rate,
            100 * share,
            margin,
            fmt="o" if result["peer"] else "s",
            c="C0" if result["peer"] else "grey",
        )
        above = 1 if number % 2 else -1  # neighbours' names would overlap
        axes.text(
            rate, 100 * share + above * (margin + 1.5), result["name"], ha="center", va="center", size=9
        )
    axes.set(xscale="log", xlabel="Questions a second on two CPU cores", ylabel="Accuracy on RACE dev (%)")
    axes.set_title("Ours (blue) and transformers (grey)", size=10)
    axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.margins(0.12)
    figure.savefig(args.output, dpi=110)


if __name__ == "__main__":
    main()
