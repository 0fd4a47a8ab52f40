"""findings.xlsx: a row for each question, with the user's own columns and then ours."""

import io
import json
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from dcmn_plugin.audit.audited import Audited
from dcmn_plugin.data import Passage
from dcmn_plugin.data.fields.plain_rows import CELL_CHARACTERS, KEY, SOURCE, plain_cells, plain_header
from dcmn_plugin.data.readers import MultipleChoiceTableReader
from dcmn_plugin.data.records import letter
from dcmn_plugin.data.writers.workbook import write_workbook

# A heading, and how many times the row has had it before.
Column = tuple[str, int]

# Past this many of the user's other fields the rest share one cell, or a sheet might be as wide as long.
MOST_OTHER_COLUMNS, _THE_REST = 200, ("your other fields", -1)
_OWN_WIDTH = 24
# Each heading starts with "Audit", so that no reader takes it for the key or the question.
_OUR_COLUMNS: dict[str, tuple[int, Callable[[Audited], Any]]] = {
    "Audit priority": (10, lambda each: each.priority),
    "Audit level": (10, lambda each: each.level),
    "Audit findings": (80, lambda each: "\n".join(finding.message for finding in each.findings) or None),
    "Audit flags": (26, lambda each: ", ".join(each.flags) or None),
    "Audit model's answer": (14, lambda each: letter(each.reading.answer["index"])),
    "Audit probability": (12, lambda each: round(max(each.reading.answer["probabilities"]), 3)),
    "Audit evidence": (60, lambda each: "\n".join(each.best_sentences) or None),
    "Audit warnings": (26, lambda each: "\n".join(each.reading.answer["warnings"]) or None),
    "Audit category": (20, lambda each: each.labels["category"]),
    "Audit type": (12, lambda each: each.labels["type"]),
    SOURCE: (26, lambda each: each.source),
}


def write_findings(file: BinaryIO, audited: Sequence[Audited]) -> None:
    """In the order of the input. A table keeps its own columns, if they alone give the same questions."""
    records = [_numbered(each.question.record) for each in audited]
    texts = (str(getattr(value, "value", value)) for record in records for value in record.values())
    if all(records) and all(len(text) <= CELL_CHARACTERS for text in texts):
        widest = max(records, key=len)
        if all(record.keys() <= widest.keys() for record in records):
            content = _workbook(audited, list(widest), records)
            if _reads_back(content, audited):
                file.write(content)
                return
    file.write(_workbook(audited, *_plain(audited)))


def _workbook(audited: Sequence[Audited], own: list[Column], records: list[dict[Column, Any]]) -> bytes:
    columns = [(name, _OWN_WIDTH) for name, _ in own] + [
        (name, each[0]) for name, each in _OUR_COLUMNS.items()
    ]
    rows = (
        (each.source, [*map(record.get, own), *(value_of(each) for _, value_of in _OUR_COLUMNS.values())])
        for each, record in zip(audited, records, strict=True)
    )
    write_workbook(file := io.BytesIO(), "Findings", columns, rows)
    return file.getvalue()


def _reads_back(content: bytes, audited: Sequence[Audited]) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "findings.xlsx")).write_bytes(content)
        entries = MultipleChoiceTableReader(keep_bad_keys=True).entries(str(path))
        read = [(each.text, q) for each in entries if isinstance(each, Passage) for q in each.questions]
    return read == [(each.passage.text, each.question) for each in audited]


def _plain(audited: Sequence[Audited]) -> tuple[list[Column], list[dict[Column, Any]]]:
    """Our own columns for the questions, then the fields that were not read."""
    records = [_numbered(plain_cells(each.passage, each.question)) for each in audited]
    used = {column for record in records for column in record}
    used |= {(name, 0) for name in ("question", "option A", "option B", KEY)}
    place = {name: at for at, name in enumerate(plain_header(len(used)))}
    theirs: dict[Column, None] = {}
    for each, record in zip(audited, records, strict=True):
        named = ((f"your {name}" if name in place else name, value) for name, value in each.question.unused)
        rest = {}
        for column, value in _numbered(named).items():
            if column in theirs or len(theirs) < MOST_OTHER_COLUMNS:
                theirs[column], record[column] = None, value
            else:
                rest[column[0]] = getattr(value, "value", value)
        if rest:
            theirs[_THE_REST], record[_THE_REST] = None, _as_cell(rest)
    return [*sorted(used, key=lambda each: (place[each[0].partition(" (")[0]], each)), *theirs], records


def _numbered(fields: Iterable[tuple[str, Any]]) -> dict[Column, Any]:
    cells: dict[Column, Any] = {}
    seen: Counter[str] = Counter()
    for name, value in fields:
        if name not in _OUR_COLUMNS:  # the input may be an earlier findings.xlsx
            cells[name, seen[name]] = _as_cell(value)
            seen[name] += 1
    return cells


def _as_cell(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, list | dict) else value
