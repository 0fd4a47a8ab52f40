"""Standard output, when it is full or nobody reads it."""

import os
import sys

from dcmn_plugin.storage.whole_files import naming_failures


def discard_output() -> None:
    """Python would try a failed write again as it exits, and report that too."""
    try:
        sys.stdout.flush()
    except OSError:
        _redirect_to_nowhere()


def print_now(text: str, goes_on_unread: bool) -> None:
    """With `goes_on_unread`, it is no error that the reader has left, as `head` does."""
    try:
        with naming_failures("standard output"):
            print(text, end="", flush=True)
    except BrokenPipeError:
        if not goes_on_unread:
            raise
        _redirect_to_nowhere()


def _redirect_to_nowhere() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
