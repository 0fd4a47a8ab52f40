"""On a GPU: trains cpu/race_fast in bf16, checks that GPU and CPU agree, and times it beside its peer."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import torch

from benchmarks.common import joined, race_passages
from benchmarks.exports import probabilities, report
from benchmarks.ours import Answerer
from benchmarks.speed import compare, small_systems

TOLERANCE = 1e-3


def allennlp(*arguments: object) -> None:
    subprocess.run([Path(sys.executable).with_name("allennlp"), *map(str, arguments)], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--race", type=Path, default=Path("data/RACE"))
    parser.add_argument(
        "--questions", type=int, default=8000, help="how many to train on; an eighth is timed"
    )
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda", help="cpu tries the script out")
    args = parser.parse_args()
    if args.device == "cuda" and not torch.cuda.is_available():
        raise SystemExit("torch finds no GPU")
    card, dev, timed = 0 if args.device == "cuda" else -1, args.race / "dev", args.questions // 8
    settings = {
        "train_data_path": str(args.race / "train/middle"),
        "validation_data_path": str(args.race / "train/middle"),
        "max_train_questions": args.questions,
        "held_out_questions": timed // 4,
        "model.embedder.bf16": True,
        "trainer.cuda_device": card,
    }
    with tempfile.TemporaryDirectory() as runs:
        run = Path(runs, "cpu/race_fast")
        allennlp("train", "training_configs/cpu/race_fast.jsonnet", "-s", run, "-o", json.dumps(settings))
        lines = joined(race_passages(dev, timed // 4))
        results = (probabilities(Answerer(str(run), device), lines) for device in (args.device, "cpu"))
        difference = report(f"{args.device} against cpu", *results)
        systems = [system for system in small_systems(Path(runs)) if "int8" not in system.name]
        compare(systems, dev, {"predict": timed, "train": timed, "probe": timed // 4}, args.device)
    if difference > TOLERANCE:
        raise SystemExit(f"the devices differ by more than {TOLERANCE}")


if __name__ == "__main__":
    main()
