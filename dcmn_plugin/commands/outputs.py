"""Tries every command's outputs before the model loads: none may be an input, or be unwritable."""

import argparse
import glob
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader
from more_itertools import duplicates_everseen

from dcmn_plugin.data.files import STANDARD_INPUT
from dcmn_plugin.storage.whole_files import is_replaceable

# A run's folder also holds logs and metrics, and users add their own files to it.
_MODEL_PARTS: tuple[str, ...] = (
    "config.json",
    "meta.json",
    "*.th",
    "model.tar.gz",
    "vocabulary",
    "encoder",
    "members",
)
_MODEL_PARTS += ("*.safetensors*", "*.bin*", "*.jinja", "*.model", "*token*.json", "vocab.*", "merges.txt")
REPORTS = {
    "audit": ("questions.jsonl", "report.html", "summary.json"),
    "ablate": ("results.json", "report.html"),
}


def refuse_overwriting(args: argparse.Namespace) -> None:
    """Goes by the names of the arguments, which all commands share."""
    written = _named(args, "output_file", "output_path")
    if "auto_names" in args:
        written = [each for _, *outputs in evaluated_files(args) for each in outputs if each]
    for folder in _named(args, "serialization_dir"):
        reports = REPORTS.get(args.func.__name__, ())
        written += [folder] if getattr(args, "force", False) else [Path(folder, each) for each in reports]
    for source in _read_by(args) if written else ():
        for target in written:
            if _spoils(Path(target), str(source)):
                raise ConfigurationError(
                    f"writing {target} would overwrite the input, {source}, or become part of it; "
                    "name another place for the output"
                )


def evaluated_files(args: argparse.Namespace) -> list[tuple[Any, str | None, str | None]]:
    """Each input of `evaluate`, with its files of metrics and of predictions. No two may be one file."""
    try:  # as AllenNLP splits them
        inputs = json.loads(f"[{args.input_file}]")
    except ValueError:
        inputs = args.input_file.split(",")

    def outputs(given: str | None, kind: str, ending: str) -> list[Any]:
        if given and args.auto_names in (kind, "ALL"):
            return [str(each.parent / (each.stem + ending)) for each in map(Path, map(str, inputs))]
        if given and len(given.split(",")) != len(inputs):
            raise ConfigurationError(f"name one output for each input, with commas between them, not {given}")
        return [*given.split(",")] if given else [None] * len(inputs)

    metrics = outputs(args.output_file, "METRICS", ".outputs")
    predictions = outputs(args.predictions_output_file, "PREDS", ".preds")
    files = filter(is_replaceable, filter(None, metrics + predictions))
    if repeated := list(duplicates_everseen(files, os.path.realpath)):
        raise ConfigurationError(f"two of the outputs would be written to {repeated[0]}; rename one")
    return list(zip(inputs, metrics, predictions, strict=True))


def _named(args: argparse.Namespace, *names: str) -> list[str | Path]:
    """`evaluate` takes several paths with commas between them."""
    values = [str(getattr(args, name)) for name in names if getattr(args, name, None)]
    return [path for value in values for path in dict.fromkeys([value, *value.split(",")]) if path]


def _read_by(args: argparse.Namespace) -> Iterator[str | Path]:
    yield from _named(args, "weights_file", "labels", "own_variants")
    for data in _named(args, "input_file", "data"):
        yield "/dev/stdin" if data == STANDARD_INPUT else data
        for stories in map(Path, glob.glob(str(data))):  # MCTest keeps its keys beside its stories
            yield from stories.parent.glob(glob.escape(stories.name.rpartition(".tsv")[0]) + ".ans*")
    for model in map(Path, _named(args, "archive_file", "compare")):
        yield from (part for name in _MODEL_PARTS for part in model.glob(name)) if model.is_dir() else [model]
    for config in _named(args, "param_path"):
        yield config
        with suppress(ConfigurationError, OSError):  # the command reports these, with their lines
            settings = Params.from_file(config, args.overrides).as_flat_dict()
            endings = ("_path", "_file", "start_from", "model_name")
            yield from (str(value) for key, value in settings.items() if key.endswith(endings) and value)


def _spoils(target: Path, source: str) -> bool:
    matches = [source] if os.path.exists(source) else glob.glob(source)
    if not target.exists():  # a new file does harm only where the next run would take it for data
        suffixes = (
            getattr(DatasetReader.by_name(name), "suffixes", ()) for name in DatasetReader.list_available()
        )
        inside = any(target.resolve().is_relative_to(Path(each).resolve()) for each in matches)
        is_data = any(target.name.lower().endswith(each) for each in suffixes)
        return (inside and is_data) or fnmatch(os.path.abspath(target), os.path.abspath(source))
    if not (target.is_file() or target.is_dir()):
        return False  # such as a terminal
    return any(_holds(target, Path(each)) or _holds(Path(each), target) for each in matches)


def _holds(outer: Path, inner: Path) -> bool:
    """Compares files, not names, which links and letter case can disguise."""
    places = inner, *inner.resolve().parents, *Path(os.path.abspath(inner)).parents
    return any(place.exists() and outer.samefile(place) for place in places)


def refuse_unwritable(args: argparse.Namespace) -> None:
    """Goes by the names of the arguments, which all commands share."""
    command = args.func.__name__ if "func" in args else ""
    if command != "evaluate" and getattr(args, "output_file", None):  # that one tries its own
        check_writable_file(args.output_file)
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
