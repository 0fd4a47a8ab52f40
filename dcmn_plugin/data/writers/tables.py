"""A test as a table: our own columns for its questions, and then the user's fields that were not read."""

import csv
import io
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from dcmn_plugin.data.entries import attempted
from dcmn_plugin.data.fields.plain_rows import KEY, ORIGIN, as_csv_text, plain_cells, plain_header
from dcmn_plugin.data.passage import Passage, Question
from dcmn_plugin.data.places import place_of
from dcmn_plugin.data.tables.cells import cell_text
from dcmn_plugin.data.writers.workbook import write_workbook

# A heading, and how many times the row has had it before.
Column = tuple[str, int]
Cells = dict[Column, Any]

# Past this many of the user's other fields the rest share one cell, or a sheet might be as wide as long.
MOST_OTHER_COLUMNS, _THE_REST = 200, ("your other fields", -1)
WIDTH = 24
# The input may be a table that we wrote.
_ADDED_BY_US = {ORIGIN} | {
    f"Audit {name}"
    for name in (
        *("priority", "level", "findings", "flags", "model's answer", "probability", "evidence", "warnings"),
        *("category", "type", "place", "source", "fault score", "dismiss", "habits", "fingerprint"),
    )
}


def workbook(passages: Sequence[Passage], title: str) -> bytes:
    header, rows = _table(passages)
    columns = [(name, WIDTH) for name in header]
    write_workbook(file := io.BytesIO(), "Questions", columns, ((row[-1], row) for row in rows))
    return file.getvalue()


def csv_file(passages: Sequence[Passage], title: str) -> bytes:
    header, rows = _table(passages)
    texts = ([as_csv_text(_text(cell)) for cell in row] for row in [header, *rows])
    csv.writer(file := io.StringIO(), quoting=csv.QUOTE_ALL).writerows(texts)
    # Excel takes a file for UTF-8 only if it starts with the mark.
    return file.getvalue().encode("utf-8-sig", errors="backslashreplace")


def _text(cell: Any) -> str:
    shown = attempted(cell_text, cell)
    return shown if isinstance(shown, str) else str(getattr(cell, "value", cell) or "")


def _table(passages: Sequence[Passage]) -> tuple[list[str], list[list[Any]]]:
    asked = [(passage, question) for passage in passages for question in passage.questions]
    columns, records = plain_table(asked)
    rows = [[*map(record.get, columns), place_of(*each)] for each, record in zip(asked, records, strict=True)]
    return [*(name for name, _ in columns), ORIGIN], rows


def plain_table(asked: Sequence[tuple[Passage, Question]]) -> tuple[list[Column], list[Cells]]:
    records = [by_column(plain_cells(*each)) for each in asked]
    used = {column for record in records for column in record}
    used |= {(name, 0) for name in ("question", "option A", "option B", KEY)}
    place = {name: at for at, name in enumerate(plain_header(len(used)))}
    theirs: dict[Column, None] = {}
    for (_, question), record in zip(asked, records, strict=True):
        named = ((f"your {name}" if name in place else name, value) for name, value in question.unused)
        rest = {}
        for column, value in by_column(named).items():
            if column in theirs or len(theirs) < MOST_OTHER_COLUMNS:
                theirs[column], record[column] = None, value
            else:
                rest[column[0]] = getattr(value, "value", value)
        if rest:
            theirs[_THE_REST], record[_THE_REST] = None, _as_cell(rest)
    return [*sorted(used, key=lambda each: (place[each[0].partition(" (")[0]], each)), *theirs], records


def by_column(fields: Iterable[tuple[str, Any]]) -> Cells:
    cells: Cells = {}
    seen: Counter[str] = Counter()
    for name, value in fields:
        if name not in _ADDED_BY_US:
            cells[name, seen[name]] = _as_cell(value)
            seen[name] += 1
    return cells


def _as_cell(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, list | dict) else value
