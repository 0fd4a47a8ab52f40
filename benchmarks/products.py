"""Where a ready model's time goes on one thread, and how fast its 8-bit matrix products run."""

import argparse
import json
import math
import tempfile
import time
from collections import Counter
from pathlib import Path
from unittest import mock

import onnxruntime
import torch

from benchmarks.common import joined, race_passages
from benchmarks.ours import Answerer

INT8_PRODUCT = "MatMulIntegerToFloat"


def profile(model: str, dev: Path, questions: int, folder: str) -> tuple[list[dict], float]:
    """ONNX Runtime's record of each operator that it ran, and the seconds that answering took."""
    sessions, open_session = [], onnxruntime.InferenceSession

    def profiled(path, options, *given, **named):
        options.enable_profiling, options.profile_file_prefix = True, f"{folder}/{len(sessions)}"
        sessions.append(open_session(path, options, *given, **named))
        return sessions[-1]

    lines, answerer = joined(race_passages(dev, questions)), Answerer(model)
    with mock.patch.object(onnxruntime, "InferenceSession", profiled):
        answerer.predict(lines[:1])
    start, start_ns = time.perf_counter(), time.time_ns()
    answerer.predict(lines)
    seconds, events = time.perf_counter() - start, []
    for session in sessions:
        since = (start_ns - session.get_profiling_start_time_ns()) / 1e3
        recorded = json.loads(Path(session.end_profiling()).read_text())
        events += [each for each in recorded if each["cat"] == "Node" and each["ts"] >= since]
    return events, seconds


def operations(event: dict) -> int:
    """A product of (tokens, inputs) and (inputs, outputs) multiplies and adds for each triple."""
    (given,), (result,) = (event["args"][f"{side}_type_shape"][0].values() for side in ("input", "output"))
    return 2 * math.prod(given) * result[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--dev", type=Path, default=Path("data/RACE/dev"))
    parser.add_argument("--questions", type=int, default=24)
    args = parser.parse_args()
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        events, seconds = profile(args.model, args.dev, args.questions, folder)
    spent: Counter[str] = Counter()
    for event in events:
        spent[event["args"]["op_name"]] += event["dur"] / 1e6
    spent["outside the graphs"] = seconds - spent.total()
    for name, own in spent.most_common(12):
        print(f"{own / seconds:6.1%} {name}")
    done = sum(operations(each) for each in events if each["args"]["op_name"] == INT8_PRODUCT)
    rate = done / spent[INT8_PRODUCT] / 1e9
    print(f"{seconds:.1f} s in all. {INT8_PRODUCT} does {rate:.0f} billion operations a second.")


if __name__ == "__main__":
    main()
