"""Questions a second on RACE dev for a tuned model and the one it began as. They take turns at batches."""

import argparse
from pathlib import Path

import numpy
from more_itertools import chunked

from benchmarks.common import joined, race_passages
from benchmarks.speed.ours import Answerer
from benchmarks.speed.overheads import seconds
from dcmn_plugin.commands.predict import DEFAULT_BATCH_SIZE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tuned")
    parser.add_argument("--untrained", default="fast")
    parser.add_argument("--dev", type=Path, default=Path("data/RACE/dev"))
    parser.add_argument("--questions", type=int, default=160)
    args = parser.parse_args()
    lines = joined(race_passages(args.dev, args.questions))
    models = {name: Answerer(name).predict for name in (args.untrained, args.tuned)}
    for predict in models.values():
        predict(lines[:2])
    times = [
        [seconds(each, batch) for each in models.values()] for batch in chunked(lines, DEFAULT_BATCH_SIZE)
    ]
    for name, total in zip(models, numpy.sum(times, axis=0), strict=True):
        print(f"{name}: {len(lines) / total:.2f} questions a second")


if __name__ == "__main__":
    main()
