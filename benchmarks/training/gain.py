"""What a `tune/` recipe gains over the untrained model.

A run is `SET:QUESTIONS`, as in `cosmos:300` or `reclor-others:100`.
With no runs, this prints the table and draws the plot.
"""

import argparse
from pathlib import Path

import numpy
from allennlp.common import Params
from matplotlib.figure import Figure

from benchmarks.training.runs import NAMES, OTHERS, Recipe, finished, marks, run
from dcmn_plugin.answering.statistics import Estimate, difference_interval
from dcmn_plugin.backbones.encoders.onednn_linear import limit_kernel_caches

MODELS = ("fast", "accurate")


def tuned(model: str, epochs: int | None = None) -> Recipe:
    config = Params.from_file(f"training_configs/tune/{model}.jsonnet").as_dict(quiet=True)
    if epochs:
        config["trainer"]["num_epochs"] = epochs
    return Recipe(f"{model}-{epochs}" if epochs else model, config, untrained=model)


def report(plot: Path) -> None:
    gains: dict[str, dict[int, Estimate]] = {}
    print("| Set | Model | Questions | Seeds | Minutes | Untrained | Tuned | Gain |\n" + "|---" * 8 + "|")
    for (name, recipe, count), seeds in sorted(finished().items()):
        model, _, epochs = recipe.partition("-")
        if model in MODELS:
            before, after = marks(seeds, "before"), marks(seeds)
            gain = difference_interval(before, after, seeds[0]["passages"])
            label = NAMES.get(name) or f"{NAMES[name.removesuffix(OTHERS)]}, scored on others"
            trained = f"`{model}`, {epochs} epochs" if epochs else f"`{model}`"
            cells = [label, trained, f"{count:,}", len(seeds), seeds[0]["minutes"]]
            cells += [
                *(f"{100 * numpy.mean(each):.1f}" for each in (before, after)),
                gain.in_points(signed=True),
            ]
            print("|", " | ".join(map(str, cells)), "|")
            if recipe == "fast" and name in NAMES:
                gains.setdefault(name, {})[count] = gain
    _draw(gains, plot)


def _draw(gains: dict[str, dict[int, Estimate]], path: Path) -> None:
    figure = Figure(figsize=(6.4, 3.2), layout="constrained")
    axes = figure.subplots()
    for number, (name, by_count) in enumerate(gains.items()):
        places = [count * 1.04 ** (number - 1) for count in by_count]  # apart, so that each bar shows
        means, margins = zip(
            *((100 * each.mean, 100 * each.margin) for each in by_count.values()), strict=True
        )
        axes.errorbar(places, means, margins, fmt="o-", capsize=3, label=NAMES[name])
    axes.axhline(0, color="grey", linewidth=1)
    axes.set(xscale="log", xlabel="Your questions", ylabel="Points of accuracy over untrained fast")
    axes.set_xticks(ticks := [100, 300, 1000, 2000, 4000], labels=[f"{each:,}" for each in ticks])
    axes.legend()
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", metavar="SET:QUESTIONS")
    parser.add_argument("--model", choices=MODELS, default="fast")
    parser.add_argument("--epochs", type=int, help="instead of the recipe's")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--folder", type=Path, default=Path("runs/tuning"))
    parser.add_argument("--plot", type=Path, default=Path("docs/tuning.png"))
    args = parser.parse_args()
    limit_kernel_caches()
    for name, count in (each.split(":") for each in args.runs):
        run(tuned(args.model, args.epochs), name, int(count), args.seed, args.data, args.folder)
    if not args.runs:
        report(args.plot)


if __name__ == "__main__":
    main()
