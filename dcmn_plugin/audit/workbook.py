"""findings.xlsx: a row for each question, with the user's own columns and then ours."""

import io
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from dcmn_plugin.audit.audited import Audited
from dcmn_plugin.audit.dismissals import DISMISS, FINGERPRINT, FLAGS, fingerprint
from dcmn_plugin.data import Passage
from dcmn_plugin.data.fields.plain_rows import CELL_CHARACTERS, SOURCE
from dcmn_plugin.data.readers import MultipleChoiceTableReader
from dcmn_plugin.data.records import letter
from dcmn_plugin.data.writers.tables import WIDTH, Cells, Column, by_column, plain_table
from dcmn_plugin.data.writers.workbook import write_workbook

# Each heading starts with "Audit", so that no reader takes it for the key or the question.
_OUR_COLUMNS: dict[str, tuple[int, Callable[[Audited], Any]]] = {
    "Audit priority": (10, lambda each: each.priority),
    "Audit level": (10, lambda each: each.level),
    "Audit findings": (80, lambda each: "\n".join(finding.message for finding in each.findings) or None),
    FLAGS: (26, lambda each: ", ".join(each.flags) or None),
    DISMISS: (16, lambda each: ", ".join(finding.flag for finding in each.dismissed) or None),
    "Audit habits": (26, lambda each: ", ".join(habit.flag for habit in each.habits) or None),
    "Audit fault score": (10, lambda each: each.fault_score and round(each.fault_score, 3)),
    "Audit model's answer": (14, lambda each: letter(each.reading.answer["index"])),
    "Audit probability": (12, lambda each: round(max(each.reading.answer["probabilities"]), 3)),
    "Audit evidence": (60, lambda each: "\n".join(each.best_sentences) or None),
    "Audit warnings": (26, lambda each: "\n".join(each.reading.answer["warnings"]) or None),
    "Audit category": (20, lambda each: each.labels["category"]),
    "Audit type": (12, lambda each: each.labels["type"]),
    "Audit place": (26, lambda each: each.place),
    FINGERPRINT: (16, lambda each: fingerprint(each.passage, each.question)),
    SOURCE: (26, lambda each: each.source),
}


def write_findings(file: BinaryIO, audited: Sequence[Audited]) -> None:
    """In the order of the input. A table keeps its own columns, if they alone give the same questions."""
    records = [by_column(each.question.record) for each in audited]
    texts = (str(getattr(value, "value", value)) for record in records for value in record.values())
    if all(records) and all(len(text) <= CELL_CHARACTERS for text in texts):
        widest = max(records, key=len)
        if all(record.keys() <= widest.keys() for record in records):
            content = _workbook(audited, list(widest), records)
            if _reads_back(content, audited):
                file.write(content)
                return
    file.write(_workbook(audited, *plain_table([(each.passage, each.question) for each in audited])))


def _workbook(audited: Sequence[Audited], own: list[Column], records: list[Cells]) -> bytes:
    columns = [(name, WIDTH) for name, _ in own] + [(name, each[0]) for name, each in _OUR_COLUMNS.items()]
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
        read = [
            (each.text, q, q.number) for each in entries if isinstance(each, Passage) for q in each.questions
        ]
    return read == [(each.passage.text, each.question, each.question.number) for each in audited]
