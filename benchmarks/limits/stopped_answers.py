"""Stops `predict` in each way, recovers it, and compares its output with an unbroken run's."""

import argparse
import json
import multiprocessing
import os
import random
import resource
import signal
import sys
import tempfile
import time
from collections import Counter
from itertools import cycle, islice, product
from pathlib import Path

from dcmn_plugin.commands.main import run

STOPS = (signal.SIGKILL, signal.SIGINT, signal.SIGTERM, "full disk")


def predict(arguments: list[str], log: Path, most_bytes: int) -> None:
    resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
    os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), sys.stderr.fileno())
    sys.argv = ["allennlp", "predict", *arguments]
    run()


def started(
    args: argparse.Namespace, output: Path, *flags: str, most_bytes: int = resource.RLIM_INFINITY
) -> multiprocessing.Process:
    """Forked, so that the time goes on answering and not on imports."""
    arguments = [args.model, args.data, "--output-file", str(output), "--silent", "--batch-size", "4", *flags]
    process = multiprocessing.get_context("fork").Process(
        target=predict, args=(arguments, output.with_suffix(".log"), most_bytes)
    )
    process.start()
    return process


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="fast")
    parser.add_argument("data", nargs="?", default="fixtures/sample/validation.jsonl")
    parser.add_argument("--stops", type=int, default=8)
    args, draw, counts = parser.parse_args(), random.Random(0), Counter[str]()
    with tempfile.TemporaryDirectory() as scratch:
        unbroken = {suffix: Path(scratch, f"unbroken{suffix}") for suffix in (".jsonl", ".csv")}
        for output in unbroken.values():
            started(args, output).join()
        size = unbroken[".jsonl"].stat().st_size
        for number, (stop, suffix) in enumerate(islice(cycle(product(STOPS, unbroken)), args.stops)):
            output, share = Path(scratch, f"{number}{suffix}"), draw.uniform(0.2, 0.8)
            log, kept = output.with_suffix(".log"), output.with_name(f".{output.name}.answers")
            if isinstance(stop, signal.Signals):
                process = started(args, output)
                while process.is_alive() and not (kept.exists() and kept.stat().st_size > share * size):
                    time.sleep(0.01)
                if process.is_alive():
                    os.kill(process.pid, stop)
            else:
                process = started(args, output, most_bytes=int(share * size))
            process.join()
            counts["stopped"] += process.exitcode != 0
            counts["tracebacks"] += b"Traceback" in log.read_bytes()
            started(args, output, "--recover").join()
            counts["with answers kept"] += b"Recovered" in log.read_bytes()
            counts["same output"] += output.read_bytes() == unbroken[suffix].read_bytes()
    print(json.dumps(counts))


if __name__ == "__main__":
    main()
