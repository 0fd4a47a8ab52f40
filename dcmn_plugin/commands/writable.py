"""Finds an output that cannot be written before the model loads, and not after an hour's work."""

import argparse
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from allennlp.common.checks import ConfigurationError

from dcmn_plugin._host.whole_files import is_replaceable
from dcmn_plugin.commands.overwriting import REPORTS


def refuse_unwritable(args: argparse.Namespace) -> None:
    """Goes by the names of the arguments, which all commands share."""
    command = args.func.__name__ if "func" in args else ""
    for files in filter(None, map(vars(args).get, ("output_file", "predictions_output_file"))):
        for file in files.split(",") if command == "evaluate" else [files]:
            check_writable_file(file)
    if folder := getattr(args, "serialization_dir", None):
        check_writable_folder(Path(folder))
        for report in REPORTS.get(command, ()) if Path(folder).exists() else ():
            check_writable_file(Path(folder, report))


def check_writable_file(path: str | os.PathLike) -> None:
    with _trying(path):
        if os.path.isdir(path) or str(path).endswith(("/", os.sep)):
            raise OSError("it is a folder")
        if os.path.isfile(path):
            open(path, "ab").close()  # Windows refuses one that is open in Excel
        if is_replaceable(path):
            _write_a_byte(Path(path).resolve().parent)


def check_writable_folder(path: Path) -> None:
    """It need not exist yet, and is not made."""
    with _trying(path):
        _write_a_byte(next(filter(os.path.lexists, [path, *path.absolute().parents]), path))


def _write_a_byte(folder: Path) -> None:
    if not folder.is_dir():
        raise OSError(f"{folder} is not a folder" if folder.exists() else f"there is no folder {folder}")
    with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
        probe.write(b"\0")


@contextmanager
def _trying(path: str | os.PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ConfigurationError(f"{path} cannot be written: {error.strerror or error}") from None
