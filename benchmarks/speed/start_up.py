"""Times `allennlp predict` on one question, start to end, against transformers doing the same."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import ROUNDS, race_passages
from benchmarks.speed.systems import READY
from dcmn_plugin.backbones.pretrained import fetch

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


def compare(model: str, question: Path) -> str:
    commands = [
        [sys.executable, "-c", PEER, fetch(READY[model]), question],  # a folder, or it would ask the hub
        [Path(sys.executable).with_name("allennlp"), "predict", model, question],
    ]
    _warm_up, *rounds = (list(map(seconds, commands)) for _ in range(ROUNDS + 1))
    peer, ours = map(statistics.median, zip(*rounds, strict=True))
    return f"peer {peer:.2f} s, ours {ours:.2f} s: {ours / peer:.2f}x"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=READY)
    parser.add_argument("--dev", type=Path, default=Path("data/RACE/dev"))
    parser.add_argument("--question", type=Path, help="a file of one line (default: one of median length)")
    args = parser.parse_args()
    lines = sorted((json.dumps(each[0]) for each in race_passages(args.dev, 10**6)), key=len)
    with tempfile.TemporaryDirectory() as folder:
        (median := Path(folder, "question.jsonl")).write_text(lines[len(lines) // 2])
        print(compare(args.model, args.question or median))


if __name__ == "__main__":
    main()
