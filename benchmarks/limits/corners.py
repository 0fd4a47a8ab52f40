"""Time and peak memory of a command on inputs just inside, and past, each limit. Linux only."""

import argparse
import json
import os
import random
import string
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from benchmarks.common import Line

STORY = Path("fixtures/sample/validation.jsonl")


def prose(words: int, skip: int = 0) -> str:
    passages = " ".join(json.loads(line)["passage"] for line in STORY.read_text("utf-8").splitlines())
    return " ".join(islice(cycle(passages.split()), skip, skip + words))


def noise(words: int, length: int, alphabet: str = string.ascii_letters) -> str:
    """A tokenizer makes far more of these than the limits count."""
    draw = random.Random(words)
    return " ".join("".join(draw.choices(alphabet, k=length)) for _ in range(words))


def line(passage: str, questions: int = 1, options: int = 4, option: Callable[..., str] = str) -> Line:
    choices = [option(number) for number in range(options)]
    asked = [{"question": f"Who is {at}?", "options": choices, "answer": at % 2} for at in range(questions)]
    return {"passage": passage, "questions": asked}


CHINESE = "\u4ed6\u4eca\u5929\u53bb\u5b66\u6821\u770b\u4e66\u4e86\u3002"
CORNERS: dict[str, Callable[[], Line]] = {
    "usual": lambda: line(prose(300)),
    "words": lambda: line(prose(200_000)),
    "chinese": lambda: line(CHINESE * 100_000),
    "marks": lambda: line(noise(100_000, 10, "#$%&*+-/=@")),
    "sentences": lambda: line("Go. " * 100_000),
    "letters_and_options": lambda: line(noise(200_000, 19), 1, 26, lambda number: noise(9500 + number, 19)),
    "wide_questions": lambda: line(prose(2000), 16, 26, partial(prose, 60)),
    "book_questions": lambda: line(prose(200_000), 40),
    "letters_questions": lambda: line(noise(200_000, 19), 48, 2),
    "usual_questions": lambda: line(prose(300), 1200),
    "tiny_questions": lambda: line("Go.", 5000, 2),
    "past_chinese": lambda: line(CHINESE * 400_000),
    "past_sentences": lambda: line("Go. " * 200_000),
    "past_options": lambda: line(prose(300), 200, 200, partial(prose, 6)),
    "past_questions": lambda: line(prose(300), 10_000),
}


def measure(arguments: list[str], log: Path) -> str:
    with log.open("wb") as errors:
        process = subprocess.Popen(
            [Path(sys.executable).with_name("allennlp"), *arguments],
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        _, status, used = os.wait4(process.pid, 0)
    outcome = log.read_text("utf-8").strip().splitlines()[-1][:200] if status else "answered"
    return f"{used.ru_utime + used.ru_stime:.0f} | {used.ru_maxrss / 1024:,.0f} | {outcome}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="fast")
    parser.add_argument("--command", choices=["predict", "evaluate", "audit"], default="predict")
    parser.add_argument("--only", nargs="+", choices=CORNERS, default=CORNERS)
    args = parser.parse_args()
    print("| Corner | Processor seconds | Peak MB | Outcome |\n|---|---|---|---|")
    for name in args.only:
        with tempfile.TemporaryDirectory() as folder:
            (data := Path(folder, "corner.jsonl")).write_text(json.dumps(CORNERS[name]()), "utf-8")
            flags = ["-s", f"{folder}/audit"] if args.command == "audit" else []
            found = measure([args.command, args.model, str(data), *flags], Path(folder, "log"))
        print(f"| {name} | {found} |", flush=True)


if __name__ == "__main__":
    main()
