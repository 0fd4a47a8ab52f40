"""Questions a second, peak memory and accuracy on RACE dev, for our models and their peers in one run."""

import argparse
import json
from pathlib import Path

from benchmarks.common import in_new_process, race_passages
from benchmarks.speed.systems import (
    READY,
    compare,
    first_questions,
    peers_with_onednn,
    ready_systems,
    small_systems,
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("group", choices=["small", *READY], help="MiniLM's systems, or a ready model")
    parser.add_argument("--dev", type=Path, default=Path("data/RACE/dev"))
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    parser.add_argument("--questions", type=int, default=1000, help="how many to predict")
    parser.add_argument("--training-questions", type=int, default=160)
    parser.add_argument("--probe", type=int, default=24, help="how many choose a peer's batch size")
    parser.add_argument("--one-each", action="store_true", help="take only one question from each passage")
    parser.add_argument("--best-peer", action="store_true", help="leave out a ready model's slower peers")
    args = parser.parse_args()
    if args.group in READY:
        from benchmarks.speed.ctranslate2_peer import convert

        in_new_process(convert, READY[args.group])  # or that would count as CTranslate2's memory
        systems = ready_systems(args.group)[-2 if args.best_peer else 0 :]
    else:
        systems = small_systems(args.runs)
        systems += peers_with_onednn(systems)
    counts = {"predict": args.questions, "train": args.training_questions, "probe": args.probe}
    results = compare(systems, args.dev, counts, draw=first_questions if args.one_each else race_passages)
    if not args.one_each:
        (args.runs / f"speed_{args.group}.json").write_text(json.dumps(results))


if __name__ == "__main__":
    main()
