"""Trains a recipe on questions unlike those that FLAN-T5 was trained on, and scores it on others of the set.

A finished run is kept in benchmarks/results/tuning, and a stopped one goes on.
"""

import json
import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from more_itertools import map_reduce, partition

import dcmn_plugin
from dcmn_plugin.answering import MultipleChoicePredictor
from dcmn_plugin.answering.statistics import passage_numbers
from dcmn_plugin.data import Passage, Question
from dcmn_plugin.data.readers import AutoReader
from dcmn_plugin.storage.whole_files import write_whole
from dcmn_plugin.study.gain import GAIN_FILE
from dcmn_plugin.study.runs import mark, seeded, train
from dcmn_plugin.study.variants import Config
from dcmn_plugin.training.hold_out import drawn_order

RESULTS = Path(__file__).parents[1] / "results/tuning"
NAMES = {"reclor": "ReClor", "cosmos": "CosmosQA", "readers": "Readers"}
PLACES = {"reclor": "ReClor/train.json", "cosmos": "CosmosQA/valid.csv", "readers": "Readers/questions.jsonl"}
SCORED = 500
# After a set's name, scores on its last questions instead, to tell a true loss from a chance one.
OTHERS, OTHERS_SCORED = "-others", 1000
# Fewer than the recipe's, to leave the time and the questions to training.
MOST_HELD_OUT = 100
MANY_READERS = 10

Result = dict[str, Any]


def split(name: str, data: Path) -> tuple[list[Passage], list[Passage]]:
    """A line for each question to score, and for each to train on. No passage is on both sides."""
    if name.endswith(OTHERS):
        _, rest = split(name.removesuffix(OTHERS), data)
        scored = rest[-OTHERS_SCORED:]
    elif name == "readers":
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


@dataclass
class Recipe:
    """`untrained` is the ready model that `config` starts from."""

    name: str
    config: Config
    untrained: str = "fast"


def run(recipe: Recipe, name: str, count: int, seed: int, data: Path, folder: Path) -> None:
    label = f"{name}_{count}_{recipe.name}_{seed}"
    if (result := RESULTS / f"{label}.json").exists():
        return
    (scored, rest), work = split(name, data), folder / label
    for each in RESULTS, work:
        each.mkdir(parents=True, exist_ok=True)
    write_whole(path := work / "own.jsonl", "".join(json.dumps(p.to_json()) + "\n" for p in rest[:count]))
    config = seeded(recipe.config, seed) | dict.fromkeys(
        ["train_data_path", "validation_data_path"], str(path)
    )
    config |= {"dataset_reader": {"type": "multiple_choice"}, "held_out_questions": MOST_HELD_OUT}

    is_begun, start = any(work.glob("model_state*")), time.process_time()
    model, _ = train(config, scored, work)
    minutes = None if is_begun else round((time.process_time() - start) / 60, 1)
    after = mark(MultipleChoicePredictor(model, None), scored)
    if not (before := RESULTS / f"{name}_{recipe.untrained}.txt").exists():
        write_whole(before, mark(dcmn_plugin.load(recipe.untrained), scored))
    figures = {"set": name, "questions": min(count, len(rest)), "config": recipe.name, "seed": seed}
    figures |= {"minutes": minutes, "held_out": json.loads((work / GAIN_FILE).read_bytes())}
    figures |= {"before": before.read_text(), "after": after}
    write_whole(result, json.dumps(figures | {"passages": passage_numbers(each.text for each in scored)}))
    shutil.rmtree(work)


def finished() -> dict[tuple[str, str, int], list[Result]]:
    """The seeds of each set, recipe and number of questions."""
    results = (json.loads(path.read_bytes()) for path in sorted(RESULTS.glob("*.json")))
    return map_reduce(results, lambda each: (each["set"], each["config"], each["questions"]))


def marks(seeds: list[Result], when: str = "after") -> list[list[int]]:
    return [list(map(int, each[when])) for each in seeds]
