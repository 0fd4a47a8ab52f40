"""Fine-tunes the `AutoModelForMultipleChoice` peer on RACE-middle, so that it has an accuracy to plot."""

import argparse
import random
from pathlib import Path

import torch
from more_itertools import chunked
from tqdm import tqdm
from transformers import get_linear_schedule_with_warmup

from benchmarks.common import joined, race_passages
from benchmarks.speed.peers import QUESTIONS_IN_A_STEP, MultipleChoicePeer
from benchmarks.speed.systems import MINILM


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train", type=Path, default=Path("data/RACE/train/middle"))
    parser.add_argument("--questions", type=int, default=1500)
    parser.add_argument("--bf16", action="store_true", help="faster where the processor has it")
    parser.add_argument("--output", type=Path, default=Path("runs/peer"))
    args = parser.parse_args()
    torch.manual_seed(0)
    lines = joined(race_passages(args.train, args.questions))
    random.Random(0).shuffle(lines)
    steps = list(chunked(lines, QUESTIONS_IN_A_STEP))
    peer = MultipleChoicePeer(MINILM, batch_size=1)
    schedule = get_linear_schedule_with_warmup(peer.optimizer, len(steps) // 10, len(steps))
    for step in tqdm(steps):
        with torch.autocast("cpu", torch.bfloat16, enabled=args.bf16):
            peer.step(step)
        schedule.step()
    peer.model.save_pretrained(args.output)
    peer.tokenizer.save_pretrained(args.output)


if __name__ == "__main__":
    main()
