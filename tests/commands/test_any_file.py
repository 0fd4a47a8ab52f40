"""The commands and the Python calls on files as people have them, with no --reader."""

import csv
import json

import numpy
import openpyxl
import pytest

import dcmn_plugin
from tests.helpers import FIXTURES, READER_SAMPLES, about

SHAPES = FIXTURES / "shapes"
LINE = {"passage": "The cat is red.", "question": "Which?", "options": ["red", "blue", "pink"]}


def audited(allennlp, archive, data, folder):
    assert allennlp("audit", archive, data, "-s", folder).error is None
    return [json.loads(line) for line in (folder / "questions.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("reader", READER_SAMPLES)
def test_each_format_is_read_as_its_own_reader_reads_it(allennlp, archive, reader):
    command = "predict", archive, FIXTURES / READER_SAMPLES[reader]
    assert allennlp(*command).output == allennlp(*command, "--reader", reader).output != ""


@pytest.mark.parametrize("name", ["shape_belebele.jsonl", "key_named_otherwise.csv"])
def test_another_shape_scores_as_the_clean_file_and_says_what_it_found(allennlp, archive, caplog, name):
    clean = allennlp("evaluate", archive, SHAPES / "clean.jsonl").output
    caplog.clear()
    assert json.loads(allennlp("evaluate", archive, SHAPES / name).output) == about(json.loads(clean))
    (found,) = caplog.messages
    assert "4 questions" in found and "the key is" in found


def test_a_models_own_settings_still_read_its_kind_of_file(allennlp, archive, tmp_path):
    (tmp_path / "own.csv").write_text("Lesetext,Frage,Erste,Zweite,Richtig\nIt is red.,Which,red,blue,1\n")
    columns = {
        "passage": "Lesetext",
        "question": "Frage",
        "options": ["Erste", "Zweite"],
        "answer": "Richtig",
    }
    own = {"dataset_reader": {"type": "multiple_choice_table", "columns": columns, "answer_format": "from_1"}}
    assert json.loads(allennlp("evaluate", archive, tmp_path / "own.csv", "-o", own).output)["questions"] == 1
    assert len(allennlp("predict", archive, tmp_path / "own.csv", "-o", own).output.splitlines()) == 1


@pytest.mark.parametrize("label", [7, 1, "easy", ["a", "b"], "Z"])
def test_a_users_own_field_does_not_stop_a_prediction(allennlp, archive, tmp_path, label):
    (tmp_path / "in.jsonl").write_text(json.dumps(LINE | {"label": label}))
    line = json.loads(allennlp("predict", archive, tmp_path / "in.jsonl").output)
    assert line == dcmn_plugin.load(archive).predict_json(LINE | {"label": label})


def test_a_missing_key_is_left_out_of_the_score_and_flagged(allennlp, archive, caplog, tmp_path):
    data = SHAPES / "some_keys_missing.csv"
    assert json.loads(allennlp("evaluate", archive, data).output)["questions"] == 3
    assert f"scoring 3, and leaving out 1 question with no key: {data}:4" in caplog.text
    lines = audited(allennlp, archive, data, tmp_path)
    assert [each["source"] for each in lines if "no_key" in each["flags"]] == [f"{data}:4"]


def test_bad_keys_are_named_together_and_the_audit_goes_on(allennlp, archive, tmp_path):
    data = SHAPES / "several_bad_keys.csv"
    error = allennlp("evaluate", archive, data).error
    assert f"{data}:3: " in error and f"{data}:4: " in error
    lines = audited(allennlp, archive, data, tmp_path)
    assert [each["source"] for each in lines if "unusable_key" in each["flags"]] == [f"{data}:3", f"{data}:4"]
    assert (
        allennlp(
            "audit", archive, data, "-s", tmp_path / "again", "--labels", tmp_path / "questions.jsonl"
        ).error
        is None
    )


def test_questions_without_a_passage_have_no_evidence(allennlp, archive, tmp_path):
    lines = audited(allennlp, archive, SHAPES / "shape_mmlu.csv", tmp_path)
    assert [(each["key"], each["evidence"]) for each in lines] == [(1, []), (2, []), (0, []), (3, [])]


@pytest.mark.parametrize("name", ["shapes/options_differ_in_case.jsonl", "symbols.jsonl"])
def test_options_that_differ_in_case_or_a_symbol_are_no_duplicates(allennlp, archive, tmp_path, name):
    lines = audited(allennlp, archive, FIXTURES / name, tmp_path)
    assert {(each["key"], "duplicate_options" in each["flags"]) for each in lines} == {(1, False)}


@pytest.mark.parametrize("suffix", [".csv", ".XLSX"])
def test_a_spreadsheets_name_gets_a_table_of_answers(allennlp, archive, tmp_path, suffix):
    data, path = SHAPES / "letters_as_headers.csv", tmp_path / f"answers{suffix}"
    lines = allennlp("predict", archive, data, "--output-file", path).output.splitlines()
    if suffix == ".csv":
        header, *rows = csv.reader(path.read_text("utf-8-sig").splitlines(keepends=True))
    else:
        header, *rows = openpyxl.load_workbook(path).active.values
    chosen = [answer["answer"] for line in lines for answer in json.loads(line)["answers"]]
    assert [(row[0], row[header.index("answer")]) for row in rows] == [
        (f"{data}:{number}", answer) for number, answer in enumerate(chosen, 2)
    ]


def test_python_takes_rows_in_any_shape(archive):
    model, row = (
        dcmn_plugin.load(archive),
        {"context": "The cat is red.", "question": "Which?", "answer": "A"},
    )
    rows = [row | {"choices": numpy.array(LINE["options"])}]
    assert model.evaluate(rows) == model.evaluate([LINE | {"answer": 0}])
    assert [each["key"] for each in model.audit(rows)] == [0]
