"""Writes `predict`'s output file, with a journal beside it until the run has ended."""

import argparse
import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dcmn_plugin.answering.journal import Journal
from dcmn_plugin.answering.stamp import model_stamp
from dcmn_plugin.data import InputError, Passage
from dcmn_plugin.data.found import counted
from dcmn_plugin.data.writers.answer_table import write_answer_table
from dcmn_plugin.storage.checksums import file_hash
from dcmn_plugin.storage.whole_files import is_replaceable, naming_failures, whole_file

logger = logging.getLogger(__name__)


def write_lines(path: str, lines: Iterable[str]) -> None:
    """In a new file each line is there as soon as it is known, and a full disk leaves no half line."""
    if _holds_answers(path):
        with whole_file(path) as partial:
            partial.unlink(missing_ok=True)
            write_lines(str(partial), lines)
        return
    size = 0
    try:
        with naming_failures(path), open(path, "wb") as file:
            for line in map(str.encode, lines):
                file.write(line)
                file.flush()
                size += len(line)
    except OSError as error:
        if error.filename == path and os.path.isfile(path) and is_replaceable(path):
            os.truncate(path, size)
        raise


def write_table(path: str, lines: Iterable[tuple[Passage, dict[str, Any]]]) -> None:
    """The table appears at the end of the input or, unless there is an earlier one, at a bad line."""
    pairs = ((passage, zip(passage.questions, line["answers"], strict=True)) for passage, line in lines)
    bad_line = None
    with whole_file(path, suffix=Path(path).suffix) as partial:
        try:
            write_answer_table(partial, ((passage, *each) for passage, own in pairs for each in own))
        except InputError as error:
            if _holds_answers(path):
                raise
            bad_line = error
    if bad_line:
        raise bad_line


def _holds_answers(path: str) -> bool:
    """An earlier run's output stays until this run's is whole."""
    return is_replaceable(path) and os.path.isfile(path) and os.path.getsize(path) > 0


@contextmanager
def journal_beside(args: argparse.Namespace) -> Iterator[Journal | None]:
    if not is_replaceable(args.output_file):  # such as a pipe, which has no "beside"
        yield None
        return
    output = Path(args.output_file).resolve()
    path = output.with_name(f".{output.name}.answers")
    if args.recover and not path.exists():
        logger.warning("%s has no stopped run to recover, so every question is read", args.output_file)
    weights = args.weights_file and file_hash(args.weights_file)
    stamp = model_stamp(args.archive_file, args.overrides, weights, args.cuda_device >= 0)
    journal = Journal(path, stamp, args.recover, afresh=not args.recover)
    try:
        yield journal
    except BaseException:
        if kept := journal.read + journal.recalled + journal.unused:
            logger.info("Stopped with %s kept. Add --recover to go on from there.", counted(kept, "answer"))
            journal.close()
        else:
            journal.delete()
        raise
    journal.delete()
    if journal.unused:
        logger.warning(
            "The input has changed, so %s no longer applied", counted(journal.unused, "kept answer")
        )
    if journal.recalled:
        logger.info(
            "Recovered %s, and read %s", counted(journal.recalled, "answer"), f"{journal.read:,} more"
        )
