"""A model's accuracy and calibration on the development splits, and its paired gain over another model."""

import argparse
from collections.abc import Iterable
from pathlib import Path

import torch

import dcmn_plugin
from dcmn_plugin.answering.statistics import (
    accuracy_interval,
    calibration_error,
    difference_interval,
    passage_numbers,
)
from dcmn_plugin.data import Passage
from dcmn_plugin.data.readers import DreamReader, MCScriptReader, MCTestReader, RaceReader, StoryClozeReader
from dcmn_plugin.training.callbacks import fit_temperature
from dcmn_plugin.training.hold_out import drawn_order

# For each set its reader, its place, and how many questions to draw from it.
SETS = {
    "race_middle": (RaceReader, "RACE/dev/middle", None),
    "race_high": (RaceReader, "RACE/dev/high", 1000),
    "mc500": (MCTestReader, "MCTest/mc500.dev.tsv", None),
    "mcscript": (MCScriptReader, "MCScript/annotated/dev-data.xml", 300),
    "story_cloze": (StoryClozeReader, "StoryCloze", 375),
    "dream": (DreamReader, "DREAM/dev.json", 300),
}


def drawn(name: str, data: Path, questions: int | None = None) -> list[Passage]:
    """By a hash of the passage, as `hold_out` draws, so Story Cloze's are those that training omits."""
    reader, place, usual = SETS[name]
    return first_drawn(reader().read_passages(data / place), questions or usual)


def first_drawn(passages: Iterable[Passage], wanted: int | None) -> list[Passage]:
    """Enough passages to hold `wanted` questions, or all of them."""
    taken, count = [], 0
    for passage in sorted(passages, key=drawn_order):
        if wanted is None or count < wanted:
            taken.append(passage)
            count += len(passage.questions)
    return taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--against", metavar="MODEL")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=["race_middle", "race_high", "mc500"])
    parser.add_argument("--data", type=Path, default=Path("data"))
    args = parser.parse_args()
    models = [dcmn_plugin.load(name) for name in filter(None, [args.model, args.against])]
    print("| Set | n | Accuracy | Calibration error | Best temperature | Gain |\n|---|---|---|---|---|---|")
    for name in args.sets:
        passages = drawn(name, args.data)
        keys = [question.answer for passage in passages for question in passage.questions]
        answers = [model.answer_all(passages, name) for model in models]
        right, *rivals = (
            [each["index"] == key for each, key in zip(own, keys, strict=True)] for own in answers
        )
        probabilities = [torch.tensor(each["probabilities"]) for each in answers[0]]
        error = calibration_error([float(each.max()) for each in probabilities], right)
        best = fit_temperature([(each.log(), key) for each, key in zip(probabilities, keys, strict=True)])
        best *= float(models[0]._model.temperature)
        numbers = passage_numbers(passage.text for passage in passages for _ in passage.questions)
        accuracy = accuracy_interval(right, numbers).in_points()
        gain = [difference_interval(rival, right, numbers).in_points(signed=True) for rival in rivals]
        print(
            f"| {name} | {len(keys)} | {accuracy} | {error:.3f} | {best:.2f} | {''.join(gain)} |", flush=True
        )


if __name__ == "__main__":
    main()
