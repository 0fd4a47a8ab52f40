"""Writes a cloze task, in the four-line form, that neither frequency nor position can solve.

Every entity does one deed, in a sentence of its own and in random order. The question names a deed.
"""

import argparse
import random
from pathlib import Path

VERBS = ["bought", "sold", "found", "lost", "painted", "mended", "hid", "borrowed"]
THINGS = ["boat", "clock", "drum", "kite", "lamp", "map", "sled", "tent"]
FILLER = "nothing else of note happened on that day ."


def write_questions(path: Path, count: int, seed: int, entities: int = 5, filler: int = 0) -> None:
    """`filler` adds that many sentences with no entity, to lengthen the passage."""
    draw = random.Random(seed)
    deeds = [f"{verb} a {thing}" for verb in VERBS for thing in THINGS]
    with path.open("w") as file:
        for _ in range(count):
            markers = [f"@entity{number}" for number in draw.sample(range(10 * entities), entities)]
            facts = list(zip(markers, draw.sample(deeds, entities), strict=True))
            sentences = [f"{marker} {deed} ." for marker, deed in facts] + [FILLER] * filler
            draw.shuffle(sentences)
            answer, deed = draw.choice(facts)
            file.write(f"@placeholder {deed}\n{answer}\n{' '.join(sentences)}\n\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--questions", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--entities", type=int, default=10)
    parser.add_argument("--filler", type=int, default=0)
    args = parser.parse_args()
    write_questions(args.output, args.questions, args.seed, args.entities, args.filler)


if __name__ == "__main__":
    main()
