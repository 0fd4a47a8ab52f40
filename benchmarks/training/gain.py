"""What a recipe gains over the untrained model, on questions unlike those that FLAN-T5 was trained on.

A run is `SET:QUESTIONS`, as in `cosmos:300`. A finished one is kept in benchmarks/results/tuning, and a
stopped one goes on. With no runs, this prints the table and draws the plot.
"""

import argparse
import json
import logging
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from allennlp.commands.train import train_model_from_file
from matplotlib.figure import Figure
from more_itertools import map_reduce, partition

import dcmn_plugin
from dcmn_plugin.answering.statistics import Estimate, difference_interval, passage_numbers
from dcmn_plugin.backbones.encoders.onednn_linear import limit_kernel_caches
from dcmn_plugin.data import Passage, Question
from dcmn_plugin.data.readers import AutoReader
from dcmn_plugin.storage.whole_files import write_whole
from dcmn_plugin.training.hold_out import drawn_order

RESULTS = Path(__file__).parents[1] / "results/tuning"
NAMES = {"reclor": "ReClor", "cosmos": "CosmosQA", "readers": "Readers"}
PLACES = {"reclor": "ReClor/train.json", "cosmos": "CosmosQA/valid.csv", "readers": "Readers/questions.jsonl"}
SCORED = 500
# Fewer than the recipe's, to leave the time and the questions to training.
MOST_HELD_OUT = 100
MANY_READERS = 10


def split(name: str, data: Path) -> tuple[list[Passage], list[Passage]]:
    """A line for each question to score, and for each to train on. No passage is on both sides."""
    if name == "readers":
        few, many = partition(lambda each: each[0] >= MANY_READERS, _by_readers(data / PLACES[name]))
        scored, rest = (sorted((passage for _, passage in side), key=drawn_order) for side in (many, few))
    else:
        rest = sorted(AutoReader().read_passages(data / PLACES[name]), key=drawn_order)
        scored = rest[:SCORED]
    seen = {passage.text for passage in scored}
    return scored, [passage for passage in rest if passage.text not in seen]


def _by_readers(path: Path) -> Iterator[tuple[int, Passage]]:
    for line in map(json.loads, path.read_bytes().splitlines()):
        for each in line["questions"]:
            question = Question(each["question"], tuple(each["options"]), each["answer"])
            yield sum(each["readers"]) + each["unanswerable"], Passage(line["passage"], (question,))


def marks(model: str | Path, scored: list[Passage]) -> str:
    answers = dcmn_plugin.load(model).answer_all(scored, "scored")
    return "".join(
        str(int(a["index"] == p.questions[0].answer)) for a, p in zip(answers, scored, strict=True)
    )


def run(name: str, count: int, args: argparse.Namespace) -> None:
    label = f"{name}_{count}_{args.config.stem}_{args.seed}"
    if (result := RESULTS / f"{label}.json").exists():
        return
    (scored, rest), work = split(name, args.data), args.folder / label
    for folder in RESULTS, args.folder:
        folder.mkdir(parents=True, exist_ok=True)
    path = args.folder / f"{name}_{count}.jsonl"
    write_whole(path, "".join(json.dumps(each.to_json()) + "\n" for each in islice(rest, count)))
    overrides = dict.fromkeys(["train_data_path", "validation_data_path"], str(path))
    overrides |= dict.fromkeys(["random_seed", "numpy_seed", "pytorch_seed"], args.seed)
    overrides |= {"dataset_reader": {"type": "multiple_choice"}, "held_out_questions": MOST_HELD_OUT}
    is_begun, start = any(work.glob("model_state*")), time.process_time()
    train_model_from_file(
        args.config, work, overrides, recover=is_begun, force=not is_begun, file_friendly_logging=True
    )
    minutes = None if is_begun else round((time.process_time() - start) / 60, 1)
    logging.getLogger().handlers.clear()
    if not (untrained := RESULTS / f"{name}_{args.untrained}.txt").exists():
        write_whole(untrained, marks(args.untrained, scored))
    figures = {"set": name, "questions": min(count, len(rest)), "config": args.config.stem, "seed": args.seed}
    figures |= {"minutes": minutes, "held_out": json.loads((work / "gain.json").read_bytes())}
    figures |= {"before": untrained.read_text(), "after": marks(work, scored)}
    write_whole(result, json.dumps(figures | {"passages": passage_numbers(each.text for each in scored)}))


def report(plot: Path) -> None:
    runs = [json.loads(path.read_bytes()) for path in sorted(RESULTS.glob("*.json"))]
    gains: dict[str, dict[int, Estimate]] = {}
    print("| Set | Config | Questions | Seeds | Minutes | Before | After | Gain |\n" + "|---" * 8 + "|")
    for (name, config, count), seeds in sorted(
        map_reduce(runs, lambda r: (r["set"], r["config"], r["questions"])).items()
    ):
        before, after = ([list(map(int, each[key])) for each in seeds] for key in ("before", "after"))
        gain = difference_interval(before, after, seeds[0]["passages"])
        start = sum(before[0]) / len(before[0])
        cells = [NAMES[name], config, f"{count:,}", len(seeds), seeds[0]["minutes"], f"{100 * start:.1f}"]
        print(
            "|",
            " | ".join(map(str, [*cells, f"{100 * (start + gain.mean):.1f}", gain.in_points(signed=True)])),
            "|",
        )
        if config == "fast":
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
    parser.add_argument("--config", type=Path, default=Path("training_configs/tune/fast.jsonnet"))
    parser.add_argument("--untrained", default="fast", help="the ready model that the config starts from")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--folder", type=Path, default=Path("runs/tuning"))
    parser.add_argument("--plot", type=Path, default=Path("docs/tuning.png"))
    args = parser.parse_args()
    limit_kernel_caches()
    for name, count in (each.split(":") for each in args.runs):
        run(name, int(count), args)
    if not args.runs:
        report(args.plot)


if __name__ == "__main__":
    main()
