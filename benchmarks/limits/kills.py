"""Kills a training run again and again, recovers it, and compares its weights with an unbroken run's."""

import argparse
import json
import logging
import multiprocessing
import os
import random
import sys
import tempfile
import time
from pathlib import Path

import torch
from allennlp.commands.train import train_model_from_file

from tests.helpers import TINY_CONFIG
from tests.tiny_encoders import save_encoder

SETTINGS = {
    "train_data_path": "fixtures/sample/validation.jsonl",
    "model.embedder.dropout": 0.1,
    "trainer.num_epochs": 3,
    "trainer.checkpointer.save_every_num_batches": 1,
}


def train(folder: Path) -> None:
    logging.disable()
    sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115
    train_model_from_file(TINY_CONFIG, str(folder), SETTINGS, recover=folder.exists())


def started(folder: Path) -> multiprocessing.Process:
    """Forked, so that the time goes on training and not on imports."""
    process = multiprocessing.get_context("fork").Process(target=train, args=(folder,))
    process.start()
    return process


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    kills, draw = parser.parse_args().kills, random.Random(0)
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TINY_ENCODER"] = save_encoder(Path(scratch, "encoder"), "bert")
        unbroken, start = Path(scratch, "unbroken"), time.perf_counter()
        started(unbroken).join()
        seconds, expected = time.perf_counter() - start, torch.load(unbroken / "best.th")
        counts = dict.fromkeys(["killed", "in a write", "same weights"], 0)
        for number in range(kills):
            folder = Path(scratch, str(number))
            process = started(folder)
            process.join(draw.uniform(0, 0.9 * seconds))
            while number % 2 and process.is_alive() and not any(folder.glob("*.partial")):
                pass  # every second kill waits for a checkpoint to be half written
            process.kill()
            process.join()
            counts["killed"] += process.exitcode != 0
            counts["in a write"] += any(folder.glob("*.partial"))
            recovery = started(folder)
            recovery.join()
            weights = torch.load(folder / "best.th") if recovery.exitcode == 0 else None
            counts["same weights"] += bool(weights) and all(
                map(torch.equal, weights.values(), expected.values())
            )
    print(json.dumps(counts))


if __name__ == "__main__":
    main()
