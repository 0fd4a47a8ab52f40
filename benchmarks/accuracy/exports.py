"""How far an export's probabilities lie from its archive's, and how far they move with the batch."""

import argparse
from pathlib import Path

import torch

from benchmarks.common import Line, joined, race_passages
from benchmarks.speed.ours import DEFAULT_BATCH_SIZE, Answerer


def probabilities(model: Answerer, lines: list[Line], batch_size: int = DEFAULT_BATCH_SIZE) -> torch.Tensor:
    return torch.tensor([answer["probabilities"] for answer in model.answers(lines, batch_size)])


def report(name: str, first: torch.Tensor, second: torch.Tensor) -> float:
    moves = (first - second).abs().amax(dim=1)
    changed = int((first.argmax(dim=1) != second.argmax(dim=1)).sum())
    print(
        f"{name}: median {moves.median():.1e}, largest {moves.max():.1e}; {changed} of {len(moves)} answers"
    )
    return float(moves.max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive")
    parser.add_argument("exports", nargs="+")
    parser.add_argument("--dev", type=Path, default=Path("data/RACE/dev"))
    parser.add_argument("--questions", type=int, default=100)
    args = parser.parse_args()
    lines = joined(race_passages(args.dev, args.questions))
    expected = probabilities(Answerer(args.archive), lines)
    for export in args.exports:
        model = Answerer(export)
        batched = probabilities(model, lines)
        report(f"{export} against the archive", batched, expected)
        report(f"{export} against batches of one", batched, probabilities(model, lines, 1))


if __name__ == "__main__":
    main()
