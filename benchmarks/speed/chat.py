"""CPU time of a chat model in our own process, against the same model in a running `llama-server`."""

import argparse
import os
import time
from pathlib import Path

from more_itertools import chunked

import dcmn_plugin


def seconds_of(process: int) -> float:
    """Linux only."""
    user, system = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("url")
    parser.add_argument("process", type=int, help="the server's id")
    parser.add_argument("--data", default="data/MCTest/mc500.dev.tsv")
    parser.add_argument("--passages", type=int, default=6)
    args = parser.parse_args()
    ours, served = dcmn_plugin.load(args.model, -1), dcmn_plugin.load(args.url)
    passages = list(ours.read(args.data))[: args.passages]
    for model in ours, served:
        model.predict("It is red.", "Which?", ["red", "blue"])
    own = peer = 0.0
    for some in chunked(passages, 2):  # in turns, so that both meet the same machine
        start = time.process_time(), seconds_of(args.process)
        list(ours.predict_passages(some))
        own += time.process_time() - start[0]
        list(served.predict_passages(some, 1))  # one at a time, so that its cache serves all that it can
        peer += seconds_of(args.process) - start[1]
    count = sum(len(each.questions) for each in passages)
    print(f"CPU seconds a question: ours {own / count:.2f}, server {peer / count:.2f}, {peer / own:.2f}x")


if __name__ == "__main__":
    main()
