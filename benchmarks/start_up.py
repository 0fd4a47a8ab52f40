"""Times `allennlp predict` on one line, against importing transformers' BERT and loading the encoder."""

import argparse
import statistics
import subprocess
import sys
import time
from pathlib import Path

from huggingface_hub import snapshot_download

from benchmarks.common import ROUNDS
from benchmarks.speed import MINILM

PEER = "import sys, torch; from transformers import BertModel; BertModel.from_pretrained(sys.argv[1])"


def seconds(command: list) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="runs/cpu/race_fast/model.tar.gz")
    model = parser.parse_args().model
    # A folder, so that the peer does not wait for the hub.
    encoder = snapshot_download(MINILM, allow_patterns=["config.json", "model.safetensors"])
    commands = {
        "peer": [sys.executable, "-c", PEER, encoder],
        "ours": [
            Path(sys.executable).with_name("allennlp"),
            "predict",
            model,
            "fixtures/sample/question.jsonl",
        ],
    }
    _warm_up, *rounds = ([seconds(command) for command in commands.values()] for _ in range(ROUNDS + 1))
    peer, ours = map(statistics.median, zip(*rounds, strict=True))
    print(f"peer {peer:.2f} s, ours {ours:.2f} s: {ours / peer:.2f}x")


if __name__ == "__main__":
    main()
