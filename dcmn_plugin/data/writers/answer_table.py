"""Writes a model's answers as a table, for people who work in spreadsheets."""

import csv
import os
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.fields.plain_rows import as_csv_text
from dcmn_plugin.data.passage import Passage, Question
from dcmn_plugin.data.records import letter
from dcmn_plugin.data.writers.workbook import write_workbook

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

Row = list[str | float]


def write_answer_table(
    path: str | os.PathLike, rows: Iterable[tuple[Passage, Question, dict[str, Any]]]
) -> None:
    """A row for each question. If `rows` raises, the rows before that are still written."""
    suffix = Path(path).suffix.lower()
    if suffix not in ANSWER_TABLE_SUFFIXES:
        raise InputError(f"a table of answers is {' or '.join(ANSWER_TABLE_SUFFIXES)}", str(path))
    table = (_row(*row) for row in rows)
    if suffix == ".csv":
        # Excel takes a file for UTF-8 only if it starts with the mark.
        with open(path, "w", encoding="utf-8-sig", errors="backslashreplace", newline="") as text_file:
            texts = ([as_csv_text(str(cell)) for cell in row] for row in table)
            csv.writer(text_file).writerows(chain([COLUMNS], texts))
    else:
        with open(path, "wb") as file:
            write_workbook(file, "Answers", list(COLUMNS.items()), ((str(row[0]), row) for row in table))


def _row(passage: Passage, question: Question, answer: dict[str, Any]) -> Row:
    return [
        question.source or passage.source,
        "" if passage.id is None else str(passage.id),
        question.text,
        letter(answer["index"]),
        answer["answer"],
        round(float(answer["probabilities"][answer["index"]]), 4),
        "" if question.answer is None else letter(question.answer),
        "\n".join(sentence["text"] for sentence in answer["evidence"]),
        "\n".join(filter(None, [*answer.get("warnings", ()), question.key_fault])),
    ]
