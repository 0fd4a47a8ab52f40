"""Accuracy when a RACE-middle passage is hidden among ten others, beside its accuracy alone."""

import argparse
import random
from pathlib import Path

from more_itertools import map_reduce
from tqdm import tqdm

from benchmarks.common import joined, race_passages
from benchmarks.ours import Answerer

OTHERS = 10
PLACES = ("first 4", "middle 3", "last 4")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="fast")
    parser.add_argument("--dev", type=Path, default=Path("data/RACE/dev/middle"))
    parser.add_argument("--questions", type=int, default=400)
    parser.add_argument("--skip", type=int, default=0, help="passages to pass over, for a fresh sample")
    args = parser.parse_args()
    everything = race_passages(args.dev, 10**6)
    texts = [lines[0]["passage"] for lines in everything]
    alone, hidden, places = [], [], []
    for number, lines in list(enumerate(everything))[args.skip :]:
        if len(alone) >= args.questions:
            break
        others = random.Random(number).sample([text for text in texts if text != texts[number]], OTHERS)
        place = number % (OTHERS + 1)
        others.insert(place, texts[number])
        alone += lines
        hidden += [line | {"passage": "\n".join(others)} for line in lines]
        places += [PLACES[(place > 3) + (place > 6)]] * len(lines)

    model = Answerer(args.model)
    marks = [
        [got["index"] == line["answer"] for line, got in zip(tqdm(lines), model.answers(lines), strict=True)]
        for lines in (alone, hidden)
    ]
    by_place = map_reduce(zip(places, *marks, strict=True), lambda row: row[0], lambda row: row[1:])
    print("| Place | Questions | Alone | Hidden |\n|---|---|---|---|")
    for place, pairs in {"any": joined(list(by_place.values())), **by_place}.items():
        before, after = (100 * sum(column) / len(pairs) for column in zip(*pairs, strict=True))
        print(f"| {place} | {len(pairs)} | {before:.1f} | {after:.1f} |")


if __name__ == "__main__":
    main()
