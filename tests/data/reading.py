"""What the readers' tests share: four questions, and short ways to write and read them."""

import csv
import json

import openpyxl

from dcmn_plugin.data.readers import AutoReader
from tests.helpers import FIXTURES

SHAPES = FIXTURES / "shapes"
LINES = [json.loads(line) for line in (SHAPES / "clean.jsonl").read_text().splitlines()]
CLEAN = [(line["passage"], line["question"], tuple(line["options"]), line["answer"]) for line in LINES]
WITHOUT_PASSAGES = [("", *rest) for _, *rest in CLEAN]
FERRY, GARDEN = CLEAN[0][0], CLEAN[2][0]


def questions(data, **settings):
    return [
        question for passage in AutoReader(**settings).read_passages(data) for question in passage.questions
    ]


def read(data, **settings):
    passages = AutoReader(**settings).read_passages(data)
    return [(passage.text, q.text, q.options, q.answer) for passage in passages for q in passage.questions]


def warnings(data, **settings):
    notes = []
    assert list(AutoReader(**settings).read_passages(data, notes))
    return "\n".join(note.text for note in notes if note.is_warning)


def keys(data, **settings):
    return [question.answer for question in questions(data, **settings)]


def saved(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def saved_lines(folder, records):
    return saved(folder / "set.jsonl", "".join(json.dumps(record) + "\n" for record in records))


def saved_table(folder, rows):
    with open(folder / "set.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return folder / "set.csv"


def saved_workbook(folder, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(folder / "set.xlsx")
    return folder / "set.xlsx"
