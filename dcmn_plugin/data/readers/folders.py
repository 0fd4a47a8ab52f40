"""Picks the files of questions out of a folder that holds other files too."""

import glob
import logging
import os
import re
from contextlib import suppress
from itertools import islice
from pathlib import Path

from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.files import find_files, suffix_of
from dcmn_plugin.data.found import counted, listed
from dcmn_plugin.data.passage import Passage
from dcmn_plugin.data.quizzes.package import MANIFEST, whole_packages
from dcmn_plugin.data.readers.detection import SUFFIXES, readers_for
from dcmn_plugin.data.readers.multiple_choice import MultipleChoiceReader
from dcmn_plugin.data.tables import TABLE_SUFFIXES
from dcmn_plugin.data.unread_formats import UNREAD_SUFFIXES

logger = logging.getLogger(__name__)

MOST_ENTRIES_TRIED = 200
_NOT_DATA = re.compile(r"(readme|licen[sc]e|dataset_infos?)\.", re.IGNORECASE)
_AUDIT_FILES = ("report.html", "findings.xlsx", "questions.jsonl", "summary.json")


def question_files(data_path: str, preferred: tuple[str, ...], readable: tuple[str, ...]) -> list[str]:
    """Of a folder's files, those with a `preferred` suffix or, if there are none, with a `readable` one."""
    named = {data_path, *glob.glob(data_path)}
    kinds = (preferred, readable, UNREAD_SUFFIXES)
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
        taken |= {path for path in own if path not in taken and _holds_questions(path)}
    if others := [path for path in in_folders if path not in taken]:
        count = counted(len(others), "file")
        logger.warning("%s: left out %s of other kinds: %s", data_path, count, listed(others, 5))
    if not (chosen := [path for path in paths if path in taken]):
        raise InputError("the folder holds no file of questions", data_path)
    return whole_packages(chosen)


def every_file(paths: list[str]) -> list[str]:
    """For files that were picked one by one. A warning names those that only go with another."""
    names = [os.path.basename(path).lower() for path in paths]

    def goes_with_another(name: str) -> bool:
        if MANIFEST in names and suffix_of(name) not in {*SUFFIXES} - {".xml", ".qti", ".txt"}:
            return name != MANIFEST
        return bool(_NOT_DATA.match(name)) or (suffix_of(name) == ".ans" and ".tsv" in map(suffix_of, names))

    chosen = [path for path, name in zip(paths, names, strict=True) if not goes_with_another(name)] or paths
    if others := [path for path in paths if path not in chosen]:
        logger.warning("Read only where another file needs them: %s", listed(others, len(others)))
    return chosen


def _is_from_an_audit(path: str) -> bool:
    file = Path(path)
    return file.name in _AUDIT_FILES and all(file.with_name(name).exists() for name in _AUDIT_FILES[:2])


def _holds_questions(path: str) -> bool:
    with suppress(InputError):
        starts = (islice(kind().entries(path), MOST_ENTRIES_TRIED) for kind in readers_for(path))
        return any(isinstance(entry, Passage) for start in starts for entry in start)
    return False
