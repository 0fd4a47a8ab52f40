"""Trains cpu/race_fast's model twice on the same questions: from their keys, and with a teacher's help."""

import argparse
import random
from pathlib import Path
from statistics import fmean

import torch
from more_itertools import chunked
from tqdm import tqdm
from transformers import get_linear_schedule_with_warmup

from benchmarks.common import Line, joined, race_passages
from benchmarks.exports import probabilities
from benchmarks.ours import Answerer, Learner
from dcmn_plugin.analysis.statistics import mean_and_margin
from dcmn_plugin.data.readers import parse_passage
from dcmn_plugin.predictors import MultipleChoicePredictor

QUESTIONS_IN_A_STEP = 16
TEACHERS_SHARE = 0.75


def marks_after_training(lines: list[Line], targets: torch.Tensor, dev: list[Line]) -> list[bool]:
    torch.manual_seed(0)
    learner = Learner("training_configs/cpu/race_fast.jsonnet")
    steps = list(zip(chunked(lines, QUESTIONS_IN_A_STEP), targets.split(QUESTIONS_IN_A_STEP), strict=True))
    random.Random(0).shuffle(steps)
    schedule = get_linear_schedule_with_warmup(learner.optimizer, len(steps) // 10, len(steps))
    for batch, wanted in tqdm(steps, "training"):
        logits = learner.model(list(map(parse_passage, batch)))["logits"]
        torch.nn.functional.cross_entropy(logits, wanted).backward()
        learner.step()
        schedule.step()
    answers = MultipleChoicePredictor(learner.model.eval(), None).answer_all(list(map(parse_passage, dev)))
    return [answer["index"] == line["answer"] for answer, line in zip(answers, dev, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("teacher", nargs="?", default="runs/cpu/race/model.tar.gz")
    parser.add_argument("--race", type=Path, default=Path("data/RACE"))
    parser.add_argument("--questions", type=int, default=1000)
    args = parser.parse_args()
    lines = joined(race_passages(args.race / "train/middle", args.questions))
    dev = joined(race_passages(args.race / "dev/middle", 10**6))
    keys = torch.eye(4)[[line["answer"] for line in lines]]
    taught = probabilities(Answerer(args.teacher), lines)
    print(f"The teacher gets {100 * (taught.argmax(1) == keys.argmax(1)).float().mean():.1f} of {len(lines)}")
    alone, helped = (
        marks_after_training(lines, targets, dev) for targets in (keys, keys.lerp(taught, TEACHERS_SHARE))
    )
    gain, margin = mean_and_margin([after - before for before, after in zip(alone, helped, strict=True)])
    print(
        f"keys {100 * fmean(alone):.1f}, with the teacher {100 * fmean(helped):.1f}: "
        f"{100 * gain:+.1f} ± {100 * margin:.1f} (n = {len(dev)})"
    )


if __name__ == "__main__":
    main()
