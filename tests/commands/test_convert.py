import json
from collections import Counter

import openpyxl
import pytest

from dcmn_plugin.data.readers import AutoReader

LINE = {
    "passage": "It is red.",
    "question": "Which?",
    "options": ["red", "blue", "grey", "pink"],
    "answer": 0,
}


def saved(path, lines):
    path.write_text("\n".join(map(json.dumps, lines)))
    return path


def questions_in(path):
    return [question for passage in AutoReader().read_passages(path) for question in passage.questions]


def test_one_argument_shows_what_was_read(allennlp, tmp_path):
    data = saved(tmp_path / "set.jsonl", [LINE | {"number": "6"}, LINE | {"answer": "Z"}])
    output = allennlp("convert", data).output
    assert f"  | It is red.\n\nQuestion 6 ({data}:1): Which?\n  A. red\n" in output
    assert "Key: A\n" in output and "Key: unusable: answer 'Z'" in output
    assert output.endswith("Read 1 passage and 2 questions. Keys: A 1.\n")


@pytest.mark.parametrize(
    ("name", "error"),
    [("set.jsonl", "would overwrite the input"), ("out.pdf", "must end in one of"), ("out.xml", "U+0007")],
)
def test_a_refusal_changes_no_file(allennlp, tmp_path, name, error):
    data = saved(tmp_path / "set.jsonl", [LINE | {"question": "\a"}])
    (tmp_path / "out.xml").write_text("earlier")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert error in allennlp("convert", data, tmp_path / name).error
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_balancing_evens_the_letters_and_keeps_the_right_answers(allennlp, tmp_path):
    fixed = [["red", "blue", "grey", "All of the above"], ["True", "False"], ["True", "False"]]
    data = saved(tmp_path / "set.jsonl", [LINE | {"options": each} for each in fixed] + [LINE] * 11)
    allennlp("convert", data, tmp_path / "even.csv", "--balance-keys")
    written = questions_in(tmp_path / "even.csv")
    assert [list(each.options) for each in written[:3]] == fixed
    assert Counter(each.answer for each in written if len(each.options) == 4) == {0: 3, 1: 3, 2: 3, 3: 3}
    assert {(each.options[each.answer], *sorted(each.options)) for each in written[3:]} == {
        ("red", "blue", "grey", "pink", "red")
    }


def test_the_tests_own_numbers_go_through_the_audit_and_back(allennlp, trained_run, tmp_path):
    lines = [LINE | {"number": number, "options": ["red", "red", "blue"]} for number in ("6", "7b")]
    data = saved(tmp_path / "set.jsonl", lines)
    assert f"Question 6 ({data}:1): " in allennlp("audit", trained_run, data, "-s", tmp_path / "audit").output
    page = (tmp_path / "audit/report.html").read_text()
    assert "Question 7b" in page and "stands at Question 6 " in page
    book = openpyxl.load_workbook(findings := tmp_path / "audit/findings.xlsx")
    row = dict(zip(next(book.active.values), book.active[3], strict=True))
    assert row["Audit place"].value == f"Question 7b ({data}:2)"
    row["answer letter"].value = "C"
    book.save(findings)
    assert allennlp("convert", findings, tmp_path / "paper.docx").error is None
    assert [(each.number, each.answer) for each in questions_in(tmp_path / "paper.docx")] == [
        ("6", 0),
        ("7b", 2),
    ]
