"""The questions that the benchmarks use, and running a measurement in a process of its own.

This imports neither torch nor the plugin, so that a peer's process holds only what the peer needs.
"""

import hashlib
import json
import multiprocessing
import os
import statistics
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

Line = dict[str, Any]
ROUNDS = 5
LETTERS = "ABCD"


def race_passages(folder: Path, questions: int) -> list[list[Line]]:
    """About this many questions, drawn by a hash of the passage. Each is a line that repeats its passage."""
    records = [json.loads(path.read_text()) for path in folder.rglob("*.txt")]
    if not records:
        raise SystemExit(f"{folder} holds no RACE files")
    passages = []
    for record in sorted(records, key=lambda record: hashlib.sha256(record["article"].encode()).digest()):
        if questions <= 0:
            break
        asked = zip(record["questions"], record["options"], record["answers"], strict=True)
        lines = [
            {"passage": record["article"], "question": text, "options": options, "answer": LETTERS.index(key)}
            for text, options, key in asked
        ]
        passages.append(lines)
        questions -= len(lines)
    return passages


def joined(passages: Sequence[list[Line]]) -> list[Line]:
    return [line for lines in passages for line in lines]


def prompt(line: Line) -> str:
    """The words of the `prompt` layout, with the options in their given order."""
    options = " ".join(f"{letter}: {text}" for letter, text in zip(LETTERS, line["options"], strict=True))
    return (
        f"Read the article and select the best answer. Article: {line['passage']} "
        f"Question: {line['question']} Options: {options} Answer:"
    )


def cores() -> int:
    return len(os.sched_getaffinity(0))


def time_rounds(run: Callable[[list[Line]], Any], passages: list[list[Line]]) -> dict[str, Any]:
    """Warm up, then time `run` on each of five shares of the passages. It may return its choices."""
    run(joined(passages[:2]))
    rates, right, passage_of = [], [], []
    for number in range(min(ROUNDS, len(passages))):
        lines = joined(passages[number::ROUNDS])
        start = time.perf_counter()
        choices = run(lines)
        rates.append(len(lines) / (time.perf_counter() - start))
        if choices is not None:
            right += [choice == line["answer"] for choice, line in zip(choices, lines, strict=True)]
            passage_of += [line["passage"] for line in lines]
    numbers = list(map(passage_of.index, passage_of))
    return {
        "questions_a_second": statistics.median(rates),
        "peak_mb": peak_mb(),
        "right": right,
        "passages": numbers,
    }


def peak_mb() -> float:
    """Linux only. Unlike `getrusage`, this does not count the process that started this one."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1024


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()
