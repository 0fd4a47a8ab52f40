"""Writes a model's answers as a table, for people who work in spreadsheets."""

import csv
import logging
import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.passage import Passage, Question

logger = logging.getLogger(__name__)

ANSWER_TABLE_SUFFIXES = (".xlsx", ".csv")
# Each column, with its width in a workbook.
COLUMNS = {
    "source": 24,
    "id": 10,
    "question": 50,
    "letter": 7,
    "answer": 35,
    "probability": 11,
    "key": 6,
    "evidence": 80,
    "warnings": 40,
}
# Excel's limits. It counts a cell's length in UTF-16 units.
LONGEST_CELL, MOST_ROWS = 32_767, 1_048_576
_CUT = " [cut: a cell holds no more]"
_STARTS_FORMULA = re.compile(r"(?![-+]?[\d.,]+%?\Z)(?:\s*[-+=@]|[\t\r])")
# XML cannot hold these characters, and text that looks like Excel's escape for them needs one itself.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")

Row = list[str | float]


def write_answer_table(
    path: str | os.PathLike, rows: Iterable[tuple[Passage, Question, dict[str, Any]]]
) -> None:
    """A row for each question. If `rows` raises, the rows before that are still written."""
    suffix = Path(path).suffix.lower()
    if suffix not in ANSWER_TABLE_SUFFIXES:
        raise InputError(f"a table of answers is {' or '.join(ANSWER_TABLE_SUFFIXES)}", str(path))
    header: Row = [*COLUMNS]
    table = chain([header], (_row(*row) for row in rows))
    if suffix == ".csv":
        # Excel takes a file for UTF-8 only if it starts with the mark.
        with open(path, "w", encoding="utf-8-sig", errors="backslashreplace", newline="") as text_file:
            csv.writer(text_file).writerows(map(_without_formula, row) for row in table)
    else:
        with open(path, "wb") as file:
            _write_workbook(file, table)


def _row(passage: Passage, question: Question, answer: dict[str, Any]) -> Row:
    return [
        question.source or passage.source,
        "" if passage.id is None else str(passage.id),
        question.text,
        _letter(answer["index"]),
        answer["answer"],
        round(float(answer["probabilities"][answer["index"]]), 4),
        "" if question.answer is None else _letter(question.answer),
        "\n".join(sentence["text"] for sentence in answer["evidence"]),
        "\n".join(filter(None, [*answer.get("warnings", ()), question.key_fault])),
    ]


def _letter(index: int) -> str:
    """After Z come AA and AB."""
    return (_letter(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def _without_formula(cell: str | float) -> str | float:
    """A CSV file has no types. An apostrophe in front is how spreadsheets mark text."""
    return f"'{cell}" if isinstance(cell, str) and _STARTS_FORMULA.match(cell) else cell


def _write_workbook(file: BinaryIO, table: Iterator[Any]) -> None:
    import openpyxl  # slow to import, and few commands need it

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Answers")
    sheet.freeze_panes = "A2"
    for index, width in enumerate(COLUMNS.values()):
        sheet.column_dimensions[_letter(index)].width = width
    alignment = openpyxl.styles.Alignment(wrap_text=True, vertical="top")

    def cell_of(value: str | float, source: str) -> Any:
        cell = openpyxl.cell.WriteOnlyCell(
            sheet, _storable(value, source) if isinstance(value, str) else value
        )
        cell.alignment, cell.data_type = alignment, "s" if isinstance(value, str) else "n"
        return cell

    try:
        for number, row in enumerate(table, 1):
            if number > MOST_ROWS:
                raise InputError(f"a sheet holds {MOST_ROWS:,} rows; write the answers as .csv", row[0])
            sheet.append([cell_of(value, row[0]) for value in row])
    finally:
        book.save(file)


def _storable(text: str, source: str) -> str:
    text = text.replace("\r\n", "\n").encode(errors="backslashreplace").decode()
    units = _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text).encode("utf-16-le")
    if len(units) <= 2 * LONGEST_CELL:
        return units.decode("utf-16-le")
    logger.warning(
        "%s: a text of %d characters is cut to fit its cell; .csv keeps it whole", source, len(text)
    )
    return units[: 2 * (LONGEST_CELL - len(_CUT))].decode("utf-16-le", errors="ignore") + _CUT
