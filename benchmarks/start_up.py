"""Times `allennlp predict` on one question, start to end, against transformers doing the same."""

import argparse
import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.common import ROUNDS
from benchmarks.speed import READY
from dcmn_plugin.backbones.pretrained import fetch

QUESTION = "fixtures/sample/question.jsonl"
PEER = """
import json, sys, torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
from benchmarks.common import prompt

inputs = AutoTokenizer.from_pretrained(sys.argv[1])(prompt(json.load(open(sys.argv[2]))), return_tensors="pt")
with torch.inference_mode():
    AutoModelForSeq2SeqLM.from_pretrained(sys.argv[1])(**inputs, decoder_input_ids=torch.zeros(1, 1).long())
"""


def seconds(command: list) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=READY)
    model = parser.parse_args().model
    commands = {
        # A folder, so that the peer does not wait for the hub.
        "peer": [sys.executable, "-c", PEER, fetch(READY[model]), QUESTION],
        "ours": [Path(sys.executable).with_name("allennlp"), "predict", model, QUESTION],
    }
    _warm_up, *rounds = ([seconds(command) for command in commands.values()] for _ in range(ROUNDS + 1))
    peer, ours = map(statistics.median, zip(*rounds, strict=True))
    print(f"peer {peer:.2f} s, ours {ours:.2f} s: {ours / peer:.2f}x")


if __name__ == "__main__":
    main()
