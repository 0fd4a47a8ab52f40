"""Runs LightGBM in a process that never imports torch.

Each brings its own OpenMP runtime, and two of those in one process crash it on macOS. This file is also
that process's program, so it imports nothing of ours.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
from functools import cache, lru_cache
from typing import Any

import numpy

_lock = threading.Lock()


def train(
    settings: dict[str, Any], trees: int, features: numpy.ndarray, labels: numpy.ndarray, groups: list[int]
) -> str:
    """The trees, in LightGBM's text format."""
    return _ask("train", settings, trees, features, labels, groups)


def predict(trees: str, features: numpy.ndarray, contributions: bool = False) -> numpy.ndarray:
    return _ask("predict", trees, features, contributions)


def _ask(*request: Any) -> Any:
    with _lock:
        process = _started()
        try:
            process.stdin.write(pickle.dumps(request))
            process.stdin.flush()
            reply = pickle.load(process.stdout)
        except BaseException as error:  # after Ctrl-C too, or the next request would get this one's reply
            _stop(process)
            if isinstance(error, EOFError | BrokenPipeError):
                raise ChildProcessError("LightGBM's process has ended") from None
            raise
    if isinstance(reply, Exception):
        raise reply
    return reply


@cache
def _started() -> Any:
    # -P keeps this folder's modules from hiding installed ones.
    process = subprocess.Popen(
        [sys.executable, "-P", __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    atexit.register(_stop, process)
    return process


def _stop(process: subprocess.Popen) -> None:
    _started.cache_clear()
    process.kill()
    process.wait()


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent says when to stop
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # LightGBM prints its log
    import lightgbm

    booster = lru_cache(16)(lambda trees: lightgbm.Booster(model_str=trees))

    def grow(settings: dict[str, Any], trees: int, features: Any, labels: Any, groups: list[int]) -> str:
        return lightgbm.train(
            settings, lightgbm.Dataset(features, labels, group=groups), trees
        ).model_to_string()

    def score(trees: str, features: Any, contributions: bool) -> Any:
        return booster(trees).predict(features, pred_contrib=contributions)

    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        task, *arguments = pickle.load(sys.stdin.buffer)
        try:
            reply = grow(*arguments) if task == "train" else score(*arguments)
        except Exception as error:  # sent as LightGBM's own class, it would make the parent import that
            reply = ChildProcessError(f"LightGBM: {error}")
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    _serve()
