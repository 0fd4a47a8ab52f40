"""Picks the files of questions out of a folder that holds other files too."""

import glob
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from dcmn_plugin.data.compressed import COMPRESSIONS
from dcmn_plugin.data.entries import Note
from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.files import UNREAD_SUFFIXES, find_files, suffix_of
from dcmn_plugin.data.found import counted, listed
from dcmn_plugin.data.quizzes.package import MANIFEST, whole_packages
from dcmn_plugin.data.readers.multiple_choice import MultipleChoiceReader
from dcmn_plugin.data.readers.passage_reader import registered_readers
from dcmn_plugin.data.tables import TABLE_SUFFIXES

_NOT_DATA = re.compile(r"(readme|licen[sc]e|dataset_infos?)\.", re.IGNORECASE)
_DOCUMENTS = (".pdf", ".md", ".markdown", ".html", ".htm")
_AUDIT_FILES = ("report.html", "findings.xlsx", "questions.jsonl", "summary.json")


@dataclass(frozen=True)
class PickedFiles:
    """Files that were picked one by one. The `auto` reader takes this for a path, and calls them `name`."""

    name: str
    paths: list[str]


def readable_suffixes() -> tuple[str, ...]:
    plain = dict.fromkeys(suffix for kind in registered_readers() for suffix in kind.suffixes)
    return tuple(suffix + compression for compression in ("", *COMPRESSIONS) for suffix in plain)


def question_files(
    data_path: str, preferred: tuple[str, ...], holds_questions: Callable[[str], bool]
) -> list[str | Note]:
    """Of a folder's files, those with a `preferred` suffix or, if there are none, with any reader's."""
    named = {data_path, *glob.glob(data_path)}
    kinds = (preferred, readable_suffixes(), UNREAD_SUFFIXES)
    paths = [
        path
        for path in find_files(data_path, ("",))
        if path in named or not (_NOT_DATA.match(os.path.basename(path)) or os.path.isdir(path))
    ]
    in_folders = [path for path in paths if path not in named and path.lower().endswith(sum(kinds, ()))]
    own = [path for path in in_folders if not _is_from_an_audit(path)] or in_folders
    wanted = next((each for each in kinds if any(path.lower().endswith(each) for path in own)), ())
    taken = named | {path for path in own if path.lower().endswith(wanted)}
    # Unlike a dataset's reader, these two say nothing of what the folder is meant to hold.
    if wanted in (MultipleChoiceReader.suffixes, TABLE_SUFFIXES) and not any(map(_is_from_an_audit, own)):
        taken |= {path for path in own if path not in taken and holds_questions(path)}
    # Notes, pages and articles about a set often lie beside it.
    documents = [path for path in whole_packages(list(taken - named)) if suffix_of(path) in _DOCUMENTS]
    taken -= {path for path in documents if len(taken) > 1 and not holds_questions(path)}
    if not (chosen := [path for path in paths if path in taken]):
        raise InputError("the folder holds no file of questions", data_path)
    others = [path for path in in_folders if path not in taken]
    note = Note(f"{data_path}: left out {counted(len(others), 'file')} of other kinds: {listed(others, 5)}")
    return [*[note] * bool(others), *whole_packages(chosen)]


def every_file(paths: list[str]) -> list[str | Note]:
    """For files that were picked one by one. A warning names those that only go with another."""
    names = [os.path.basename(path).lower() for path in paths]

    def goes_with_another(name: str) -> bool:
        if MANIFEST in names and suffix_of(name) not in {*readable_suffixes()} - {
            ".xml",
            ".qti",
            ".txt",
            *_DOCUMENTS,
        }:
            return name != MANIFEST
        return bool(_NOT_DATA.match(name)) or (suffix_of(name) == ".ans" and ".tsv" in map(suffix_of, names))

    chosen = [path for path, name in zip(paths, names, strict=True) if not goes_with_another(name)] or paths
    others = sorted({*paths} - {*chosen})
    note = Note(f"Read only where another file needs them: {listed(others, len(others))}")
    return [*[note] * bool(others), *chosen]


def _is_from_an_audit(path: str) -> bool:
    file = Path(path)
    return file.name in _AUDIT_FILES and all(file.with_name(name).exists() for name in _AUDIT_FILES[:2])
