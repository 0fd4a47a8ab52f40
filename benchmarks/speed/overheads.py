"""What a long passage costs against an ordinary one, and an audit against plain answers."""

import argparse
import statistics
import time
from collections.abc import Callable
from pathlib import Path

from more_itertools import chunked

import dcmn_plugin
from benchmarks.common import Line, joined, race_passages
from benchmarks.speed.ours import Answerer

LONG_WORDS, QUESTIONS = 3000, 10


def seconds(run: Callable[[list[Line]], object], lines: list[Line]) -> float:
    start = time.perf_counter()
    run(lines)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--dev", type=Path, default=Path("data/RACE/dev"))
    parser.add_argument("--questions", type=int, default=60, help="for each of the two comparisons")
    args = parser.parse_args()
    passages, predict = race_passages(args.dev, 1000), Answerer(args.model).predict
    lines, words = joined(passages), " ".join(each[0]["passage"] for each in passages).split()
    predict(lines[:2])

    ordinary, long = [], []
    for number, asked in enumerate(chunked(lines[: args.questions], QUESTIONS)):
        long_text = " ".join(words[number * LONG_WORDS :][:LONG_WORDS])
        for times, text in (ordinary, passages[number][0]["passage"]), (long, long_text):
            times.append(seconds(predict, [line | {"passage": text} for line in asked]))
    usual, longer = statistics.mean(ordinary), statistics.mean(long)
    print(
        f"{QUESTIONS} questions: {usual:.2f} s; on {LONG_WORDS} words {longer:.2f} s: {longer / usual:.2f}x"
    )

    audit, lines = dcmn_plugin.load(args.model, cuda_device=-1).audit, lines[: args.questions]
    audit(lines[:2])
    answering, auditing = seconds(predict, lines), seconds(audit, lines)
    print(f"predict {answering:.1f} s, audit {auditing:.1f} s: {auditing / answering:.2f}x")


if __name__ == "__main__":
    main()
