"""findings.xlsx: a row for each question, with the user's own columns and then ours."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, BinaryIO

from dcmn_plugin.analysis.audit import Audited
from dcmn_plugin.data.records import letter
from dcmn_plugin.data.tables.writing import write_workbook

# A heading, and how many times the row has had it before.
Column = tuple[str, int]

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
    "Audit source": (26, lambda each: each.source),
}


def write_findings(file: BinaryIO, audited: Sequence[Audited]) -> None:
    """In the order of the input, so that the rows line up with the user's own."""
    records = list(map(_own_cells, audited))
    own = list(dict.fromkeys(column for record in records for column in record))
    columns = [(name, _OWN_WIDTH) for name, _ in own] + [
        (name, each[0]) for name, each in _OUR_COLUMNS.items()
    ]
    rows = (
        (each.source, [*map(record.get, own), *(value_of(each) for _, value_of in _OUR_COLUMNS.values())])
        for each, record in zip(audited, records, strict=True)
    )
    write_workbook(file, "Findings", columns, rows)


def _own_cells(audited: Audited) -> dict[Column, Any]:
    cells: dict[Column, Any] = {}
    seen: Counter[str] = Counter()
    for name, value in audited.question.record or _as_a_row(audited):
        if name not in _OUR_COLUMNS:  # the input may be an earlier findings.xlsx
            is_nested = isinstance(value, list | dict)
            cells[name, seen[name]] = (
                json.dumps(value, ensure_ascii=False, default=str) if is_nested else value
            )
            seen[name] += 1
    return cells


def _as_a_row(audited: Audited) -> list[tuple[str, Any]]:
    """For a format that has no columns, those that the table reader takes."""
    passage, question = audited.passage, audited.question
    lettered = [] if question.is_cloze else list(enumerate(question.options))
    key = question.answer
    return [
        *([] if passage.id is None else [("id", passage.id)]),
        *([("passage", passage.text)] if passage.text else []),
        ("question", question.text),
        ("answer", None if key is None else letter(key) if lettered else question.options[key]),
        *((f"option {letter(index)}", option) for index, option in lettered),
    ]
