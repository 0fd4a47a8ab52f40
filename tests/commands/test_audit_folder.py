"""Nothing that a user wrote is lost, and the workbook holds the whole test."""

import json
import logging
import os
from contextlib import closing

import openpyxl
import pytest

import dcmn_plugin
from dcmn_plugin.answering.journal import Journal
from dcmn_plugin.audit.workbook import write_findings
from tests.data.reading import saved_lines, saved_workbook
from tests.helpers import FIXTURES, QUESTIONS, READER_SAMPLES, TINY_CONFIG

LINE = {"passage": "The cat is red.", "question": "Which cat?", "options": ["red", "blue"], "answer": 0}
FILES = sorted(
    {*READER_SAMPLES.values(), "exam_text/paper.txt", "moodle_xml/quiz.xml", "qti/canvas.xml", "qti/items"}
)
FILES += [f"shapes/{each.name}" for each in sorted(FIXTURES.glob("shapes/*")) if each.stem != "stray_zero"]
FILES.remove("shapes/true_false_keyed_1_0.csv")  # these two need a setting


def audited(folder):
    return essentials(map(json.loads, (folder / "questions.jsonl").read_text().splitlines()))


def essentials(lines):
    """But for the places, and for an id's type: a cell is read as text."""
    same = ("key", "index", "flags", "category", "type")
    return [
        (
            str(line["id"]),
            *map(line.get, same),
            round(line["priority"], 3),
            round(line["probabilities"][0], 4),
        )
        for line in lines
    ]


def assert_the_workbook_gives_the_same_audit(allennlp, model, data, folder, *flags):
    assert allennlp("audit", model, data, "-s", folder / "first", *flags).error is None
    assert allennlp("audit", model, folder / "first/findings.xlsx", "-s", folder / "again").error is None
    assert audited(folder / "again") == audited(folder / "first")


@pytest.fixture(scope="module")
def model(trained_run):
    return dcmn_plugin.load(trained_run)


@pytest.mark.parametrize("name", FILES)
def test_the_workbook_of_any_format_gives_the_same_audit(model, tmp_path, name):
    first = model.examine(list(model.read(FIXTURES / name)))
    with open(tmp_path / "findings.xlsx", "wb") as file:
        write_findings(file, first)
    assert essentials(model.audit(tmp_path / "findings.xlsx")) == essentials(each.to_json() for each in first)


def test_the_workbook_holds_what_a_table_hardly_could(allennlp, trained_run, tmp_path):
    lines = [
        LINE | {"passage": "It is " + "a" * 40_000 + ". The cat is red.", "source": "mine"},
        LINE | {"passage": "P1", "options": ["an", "a", "the"], "answer": 1, "Key": 7},
        LINE | {"options": ["red", "", "blue", ""], "answer": "purple"},
        LINE | {"options": list(map(str, range(30))), "answer": 28},
        {"no_passage": True, "question": "1.", "options": ["B", "A"], "answer": 0},
    ]
    assert_the_workbook_gives_the_same_audit(allennlp, trained_run, saved_lines(tmp_path, lines), tmp_path)
    header, first, *_ = openpyxl.load_workbook(tmp_path / "again/findings.xlsx").active.values
    assert first[header.index("source")] == "mine"


def test_sheets_with_differing_headers_and_settings_need_no_settings_again(allennlp, trained_run, tmp_path):
    one = [["Passage", "Question", "A", "B", "Key"], ["It is red.", "Which?", "red", "blue", 1]]
    two = [
        ["Context", "Stem", "Choice 1", "Choice 2", "Correct"],
        ["It is blue.", "Which?", "red", "blue", 1],
    ]
    flags = ["--reader", {"type": "auto", "answer_format": "from_1"}]
    assert_the_workbook_gives_the_same_audit(
        allennlp, trained_run, saved_workbook(tmp_path, one=one, two=two), tmp_path, *flags
    )
    allennlp("audit", trained_run, tmp_path / "first/findings.xlsx", "-s", tmp_path / "third", *flags)
    assert audited(tmp_path / "third") == audited(tmp_path / "first")


def test_fields_that_differ_on_every_line_do_not_widen_the_sheet(
    allennlp, trained_run, tmp_path, monkeypatch
):
    monkeypatch.setattr("dcmn_plugin.data.writers.tables.MOST_OTHER_COLUMNS", 3)
    data = saved_lines(tmp_path, [LINE | {f"note {number}": number} for number in range(9)])
    allennlp("audit", trained_run, data, "-s", tmp_path / "audit")
    header, *rows = openpyxl.load_workbook(tmp_path / "audit/findings.xlsx").active.values
    assert header[5:10] == ("note 0", "note 1", "note 2", "your other fields", "Audit priority")
    assert rows[-1][8] == '{"note 8": 8}'


def test_an_edited_workbook_stays_and_is_audited_in_its_own_folder(allennlp, trained_run, tmp_path):
    allennlp("audit", trained_run, saved_lines(tmp_path, [LINE]), "-s", folder := tmp_path / "audit")
    book = openpyxl.load_workbook(edited := folder / "findings.xlsx")
    assert (book.active["E1"].value, book.active["E2"].value) == ("answer letter", "A")
    book.active["E2"] = "B"
    book.save(edited)
    before = edited.read_bytes()
    for data, key in (edited, 1), (tmp_path / "set.jsonl", 0), (edited, 1):
        assert allennlp("audit", trained_run, data, "-s", folder).error is None
        assert (audited(folder)[0][1], edited.read_bytes()) == (key, before)
    assert sorted(each.name for each in folder.glob("*.xlsx")) == ["findings-2.xlsx", "findings.xlsx"]
    assert 'href="findings-2.xlsx"' in (folder / "report.html").read_text()


@pytest.mark.parametrize("name", ["questions.jsonl", "report.html", "summary.json"])
@pytest.mark.parametrize("audited_before", [False, True])
def test_someone_elses_file_is_never_replaced(allennlp, trained_run, tmp_path, name, audited_before):
    if audited_before:
        allennlp("audit", trained_run, QUESTIONS, "-s", tmp_path)
    (tmp_path / name).write_text("mine")
    assert (
        f"would overwrite {tmp_path / name}"
        in allennlp("audit", trained_run, QUESTIONS, "-s", tmp_path).error
    )
    assert (tmp_path / name).read_text() == "mine"


@pytest.mark.parametrize("edited_later", [False, True])
def test_a_folder_of_the_first_release_is_audited_again(allennlp, trained_run, tmp_path, edited_later):
    for name in (".answers", "report.html", "questions.jsonl", "findings.xlsx"):
        (tmp_path / name).write_text("as it was written then\n" * 9)
    if edited_later:
        os.utime(tmp_path / "report.html", (0, 0))
    assert (allennlp("audit", trained_run, QUESTIONS, "-s", tmp_path).error is not None) == edited_later
    assert (tmp_path / "findings.xlsx").read_text().startswith("as it was")


@pytest.mark.parametrize(
    ("command", "flag", "output", "journal"),
    [("audit", "-s", "", ".answers"), ("predict", "--output-file", "out.csv", ".out.csv.answers")],
)
def test_a_second_run_on_one_output_is_refused(
    allennlp, trained_run, tmp_path, command, flag, output, journal
):
    with closing(Journal(tmp_path / journal, "another model")):
        assert (
            "another run is writing"
            in allennlp(command, trained_run, QUESTIONS, flag, tmp_path / output).error
        )
        assert [each.name for each in tmp_path.glob("[!.]*")] == [] and (tmp_path / journal).exists()
    assert allennlp(command, trained_run, QUESTIONS, flag, tmp_path / output).error is None


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.jsonl"])
def test_a_bad_line_leaves_the_earlier_answers(allennlp, trained_run, tmp_path, name):
    allennlp("predict", trained_run, QUESTIONS, "--output-file", output := tmp_path / name)
    before, data = output.read_bytes(), saved_lines(tmp_path, [LINE, {"passage": "No question."}])
    assert "set.jsonl:2" in allennlp("predict", trained_run, data, "--output-file", output).error
    assert output.read_bytes() == before


def test_a_bad_key_does_not_split_a_table_models_passage(allennlp, tmp_path):
    table = dict.fromkeys(["train_data_path", "validation_data_path"], str(FIXTURES / "table"))
    table |= {"dataset_reader": {"type": "multiple_choice_table"}, "trainer": {"type": "no_op"}}
    allennlp("train", TINY_CONFIG, "-s", tmp_path / "run", "-o", table)
    logging.getLogger().handlers.clear()  # training logs to standard output
    rows = "".join(f"It is red.,Which {key}?,red,blue,{key}\n" for key in "AZB")
    (data := tmp_path / "set.csv").write_text("passage,question,A,B,key\n" + rows)
    allennlp("audit", tmp_path / "run", data, "-s", tmp_path / "audit")
    lines = (tmp_path / "audit/questions.jsonl").read_text().splitlines()
    assert [json.loads(line)["question_number"] for line in lines] == [1, 2, 3]
