import json

import openpyxl
import pytest

from tests.data.reading import saved_lines

LINE = {
    "passage": "The cat is red.",
    "question": "Which is not a cat?",
    "options": ["red", "red"],
    "answer": 0,
}
BOTH = ["duplicate_options", "unmarked_negative"]


@pytest.fixture(params=["set.jsonl", "set.csv"])
def data(request, tmp_path):
    saved_lines(tmp_path, [LINE])
    (tmp_path / "set.csv").write_text(
        "passage,question,A,B,key\nThe cat is red.,Which is not a cat?,red,red,A\n"
    )
    return tmp_path / request.param


@pytest.fixture
def audit(allennlp, trained_run, tmp_path):
    def run(data, folder="audit"):
        assert allennlp("audit", trained_run, data, "-s", tmp_path / folder).error is None
        line = json.loads((tmp_path / folder / "questions.jsonl").read_text())
        assert line["key"] == 0
        return line["flags"], line["dismissed"]

    return run


def edit(path, heading, value):
    book = openpyxl.load_workbook(path)
    header, row = book.active.rows
    row[[cell.value for cell in header].index(heading)].value = value
    book.save(path)


def test_a_dismissal_lasts_until_its_question_changes(audit, data, tmp_path):
    assert audit(data) == (BOTH, [])
    edit(workbook := tmp_path / "audit/findings.xlsx", "Audit dismiss", "X")
    assert (
        audit(data)
        == audit(workbook, "other")
        == audit(tmp_path / "other/findings.xlsx", "third")
        == ([], BOTH)
    )
    edit(workbook, "question", "Which is not a dog?")
    assert audit(workbook, "fourth") == (BOTH, [])
    workbook.unlink()
    assert audit(data) == ([], BOTH)
    edit(workbook, "Audit dismiss", None)
    assert audit(data) == (BOTH, [])


def test_one_finding_is_dismissed_by_name_and_a_stray_word_is_reported(audit, data, tmp_path):
    audit(data)
    edit(tmp_path / "audit/findings.xlsx", "Audit dismiss", "Equal options, unmarkd")
    assert audit(tmp_path / "audit/findings.xlsx") == (BOTH[1:], BOTH[:1])
    assert (tmp_path / "audit/report.html").read_text().count("names no finding") == 1
