"""Writes a test in the format of an ending, and reads the result back to name all that it does not hold."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from dcmn_plugin.data.entries import Note
from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.found import counted, listed
from dcmn_plugin.data.passage import Passage, Question
from dcmn_plugin.data.places import place_of
from dcmn_plugin.data.readers import AutoReader
from dcmn_plugin.data.tables.cells import is_blank
from dcmn_plugin.data.writers.paper import paper
from dcmn_plugin.data.writers.quizzes import json_lines, moodle_xml, qti_package
from dcmn_plugin.data.writers.tables import by_column, csv_file, workbook

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Format(NamedTuple):
    name: str
    write: Callable[[Sequence[Passage], str], bytes]
    is_xml: bool = False
    keeps_other_fields: bool = False


FORMATS = {
    ".xlsx": Format("Excel workbook", workbook, keeps_other_fields=True),
    ".csv": Format("CSV", csv_file, keeps_other_fields=True),
    ".jsonl": Format("JSON lines", json_lines),
    ".docx": Format("Word paper with its answer key", paper, is_xml=True),
    ".xml": Format("Moodle XML", moodle_xml, is_xml=True),
    ".zip": Format("QTI 1.2 for Canvas", qti_package, is_xml=True),
}


def converted(passages: Sequence[Passage], ending: str, title: str) -> tuple[bytes, list[Note]]:
    """The file's content, and notes on what it lacks. Raises `InputError` for what it cannot hold at all."""
    kind = FORMATS[ending]
    asked = [(passage, question) for passage in passages for question in passage.questions]
    for passage, question in asked if kind.is_xml else ():
        texts = question.text, *question.options, question.number or ""
        if found := _NOT_IN_XML.search("".join([passage.text * (question is passage.questions[0]), *texts])):
            cause = (
                f"{ending} cannot hold the control character U+{ord(found[0]):04X}; remove it, or use .xlsx"
            )
            raise InputError(cause, place_of(passage, question))
    content = kind.write([each for each in passages if each.questions], _NOT_IN_XML.sub("", title))
    notes = [*_unwritten(asked, ending), *_changes(asked, content, ending)]
    if unasked := [each.source for each in passages if not each.questions]:
        notes.append(
            Note(f"Left out {counted(len(unasked), 'passage')} with no question: {listed(unasked, 5)}")
        )
    return content, notes


def _unwritten(asked: list[tuple[Passage, Question]], ending: str) -> Iterator[Note]:
    if keyless := [place_of(*each) for each in asked if each[1].answer is None]:
        yield Note(f"{counted(len(keyless), 'question')} with no usable key: {listed(keyless, 5)}")
    if ending == ".xml" and (
        gaps := [place_of(*each) for each in asked if "" in map(str.strip, each[1].options)]
    ):
        yield Note(f"Moodle drops empty options, so the letters will shift at {listed(gaps, 5)}")
    if not FORMATS[ending].keeps_other_fields:
        cells = (cell for _, question in asked for cell in by_column(question.unused).items())
        if names := list(dict.fromkeys(name for (name, _), value in cells if not is_blank(value))):
            yield Note(f"Left out, since only a table keeps other fields: {listed(names)}")


def _changes(asked: list[tuple[Passage, Question]], content: bytes, ending: str) -> Iterator[Note]:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, f"test{ending}")).write_bytes(content)
        entries = list(AutoReader(keep_bad_keys=True).entries(str(path)))
    read = [(each, question) for each in entries if isinstance(each, Passage) for question in each.questions]
    if len(read) != len(asked):
        causes = "".join([f": {each.cause}" for each in entries if isinstance(each, InputError)][:1])
        yield Note(f"All {len(asked):,} questions are written, but we can read back {len(read):,}{causes}")
        return
    places = defaultdict(list)
    for before, after in zip(asked, read, strict=True):
        for (name, old), new in zip(_fields(*before).items(), _fields(*after).values(), strict=True):
            if old != new and (old or name not in ("number", "id")):  # a format may need a number
                is_spacing = old.split() == new.split()
                change = f"The {name} is left out" if not new else f"The {name} reads back otherwise"
                places[None if is_spacing else change].append(place_of(*before))
    for what, where in places.items():
        shown = listed(list(dict.fromkeys(where)), 3)
        yield Note(f"{what or 'Only spaces or line breaks differ'} at {shown}", is_warning=bool(what))


def _fields(passage: Passage, question: Question) -> dict[str, str]:
    values: dict[str, Any] = {
        "passage": passage.text,
        "question": question.text,
        "list of options": " \0 ".join(question.options),
        "key": question.answer,
        "number": question.number,
        "id": passage.id,
        "type": question.type,
        "category": question.category,
        "subset": passage.subset,
        "list of entities' names": passage.entity_names or None,
    }
    return {name: "" if value is None else str(value) for name, value in values.items()}
