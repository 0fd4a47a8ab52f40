"""Time and memory of prediction as a passage, its questions or a file grow tenfold and a hundredfold."""

import argparse
import json
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from benchmarks.common import Line, in_new_process, joined, peak_mb, race_passages

USUAL_WORDS, USUAL_QUESTIONS, USUAL_LINES = 300, 4, 40


def cases(passages: list[list[Line]], times: int) -> Iterator[tuple[str, list[Line]]]:
    lines = joined(passages)
    words = " ".join(each[0]["passage"] for each in passages).split()
    questions = [{key: line[key] for key in ("question", "options")} for line in lines]

    def one_line(word_count: int, question_count: int) -> list[Line]:
        return [{"passage": " ".join(words[:word_count]), "questions": questions[:question_count]}]

    yield f"{USUAL_WORDS * times} words", one_line(USUAL_WORDS * times, USUAL_QUESTIONS)
    yield f"{USUAL_QUESTIONS * times} questions on a passage", one_line(USUAL_WORDS, USUAL_QUESTIONS * times)
    yield f"{USUAL_LINES * times} lines", list(islice(cycle(lines), USUAL_LINES * times))


def measure(model: str, path: Path) -> tuple[float, float]:
    from benchmarks.ours import DEFAULT_BATCH_SIZE, Answerer
    from dcmn_plugin.data.readers import MultipleChoiceReader

    predictor = Answerer(model).predictor
    predictor.predict("A warm-up.", "Is it?", ["Yes", "No"])
    start = time.perf_counter()
    for _ in predictor.predict_passages(MultipleChoiceReader().read_passages(path), DEFAULT_BATCH_SIZE):
        pass
    return time.perf_counter() - start, peak_mb()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="fast")
    parser.add_argument("--dev", type=Path, default=Path("data/RACE/dev"))
    parser.add_argument("--times", type=int, nargs="+", default=[1, 10, 100])
    args = parser.parse_args()
    passages = race_passages(args.dev, 10**6)
    print("| Input | Seconds | Peak MB |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "lines.jsonl")
        for of_one_kind in zip(*(cases(passages, times) for times in args.times), strict=True):
            for name, lines in of_one_kind:
                path.write_text("".join(json.dumps(line) + "\n" for line in lines))
                seconds, memory = in_new_process(measure, args.model, path)
                print(f"| {name} | {seconds:.2f} | {memory:.0f} |", flush=True)


if __name__ == "__main__":
    main()
