import csv

import openpyxl
import pytest
from openpyxl.utils.escape import unescape

from dcmn_plugin.data import InputError, Passage, Question
from dcmn_plugin.data.writers.answer_table import ANSWER_TABLE_SUFFIXES, write_answer_table

each_format = pytest.mark.parametrize("suffix", ANSWER_TABLE_SUFFIXES)


def row(text="At five", **more):
    question = Question("When?", ("At four", text), 0, source="set.csv:3")
    answer = {
        "index": 1,
        "answer": text,
        "probabilities": [0.25, 0.75],
        "evidence": [{"text": "One."}, {"text": "Two."}],
    }
    return Passage("One. Two.", (question,), "007"), question, answer | more


def written(path):
    if path.suffix == ".csv":
        with open(path, encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))
    header, *rows = openpyxl.load_workbook(path, data_only=True).active.values
    return [
        {name: unescape(str(cell or "")) for name, cell in zip(header, cells, strict=True)} for cells in rows
    ]


@each_format
def test_the_rows_before_an_error_are_written(tmp_path, suffix):
    def rows():
        yield row(warnings=["Look again."])
        raise InputError("a bad line")

    with pytest.raises(InputError, match="a bad line"):
        write_answer_table(tmp_path / f"answers{suffix}", rows())
    (found,) = written(tmp_path / f"answers{suffix}")
    assert found == {
        "source": "set.csv:3",
        "id": "007",
        "question": "When?",
        "letter": "B",
        "answer": "At five",
        "probability": "0.75",
        "key": "A",
        "evidence": "One.\nTwo.",
        "warnings": "Look again.",
    }


@each_format
def test_text_stays_text(tmp_path, suffix):
    plain, formulas = ["-5", "1.50", "#N/A", "Zo\u00eb\x00\x1b, \u5317"], ["=1+1", "@home", "+cmd"]
    write_answer_table(tmp_path / f"answers{suffix}", map(row, plain + formulas))
    mark = "'" if suffix == ".csv" else ""
    assert [each["answer"] for each in written(tmp_path / f"answers{suffix}")] == plain + [
        mark + text for text in formulas
    ]


def test_a_cell_that_is_too_long_says_that_it_is_cut(tmp_path, caplog):
    write_answer_table(tmp_path / "answers.xlsx", [row("\U0001f40c" * 20_000)])
    text = written(tmp_path / "answers.xlsx")[0]["answer"]
    assert text.endswith("\U0001f40c [cut: a cell holds no more]")
    assert len(text.encode("utf-16-le")) <= 2 * 32_767
    assert "set.csv:3: a text of 20000 characters is cut" in caplog.text
