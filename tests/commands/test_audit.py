import json
import logging
import re
from pathlib import Path

import openpyxl
import pytest

from dcmn_plugin.audit.categories import CATEGORIES
from dcmn_plugin.data.readers import AutoReader
from dcmn_plugin.models import AnsweringModel
from tests.helpers import CLOZE, FIXTURES, QUESTIONS

PLANTED = FIXTURES / "planted_faults.csv"
LINE = {"passage": "The cat is red.", "question": "Which cat?", "options": ["red", "blue"]}


def written(folder):
    return [json.loads(line) for line in (folder / "questions.jsonl").read_text().splitlines()]


def write(path, *lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def test_a_line_for_each_question_that_agrees_with_predict(allennlp, archive, tmp_path):
    assert allennlp("audit", archive, QUESTIONS, "-s", tmp_path, "--compare", archive).error is None
    predicted = map(json.loads, allennlp("predict", archive, QUESTIONS).output.splitlines())
    expected = [
        (line["id"], number, answer["index"], [answer["index"]])
        for line in predicted
        for number, answer in enumerate(line["answers"], 1)
    ]
    lines = written(tmp_path)
    assert [
        (each["id"], each["question_number"], each["index"], each["compared"]) for each in lines
    ] == expected
    assert all(each["category"] in CATEGORIES and 0 < each["wrong_key_score"] < 1 for each in lines)
    report = (tmp_path / "report.html").read_text()
    assert ">+0.0 (-" in report
    cells = [list(map(float, each)) for each in re.findall(r">([\d.]+) \(([\d.]+) to ([\d.]+)\)<", report)]
    assert cells and all(low <= share <= high <= 100 and low < high for share, low, high in cells)


def test_cloze_questions(allennlp, archive, tmp_path):
    assert allennlp("audit", archive, CLOZE, "-s", tmp_path, "--reader", "cnn_dailymail").error is None
    assert written(tmp_path)[1]["category"] == "exact_match"
    assert "Entities for a question" in (tmp_path / "report.html").read_text()


def test_own_labels_override_and_keys_may_be_absent(allennlp, archive, tmp_path):
    data = write(
        tmp_path / "data.jsonl", LINE | {"type": "Main Idea"}, LINE | {"id": 7}, LINE | {"category": "trick"}
    )
    labels = write(tmp_path / "labels.jsonl", {"id": "7", "category": "Partial clue"})
    assert allennlp("audit", archive, data, "-s", tmp_path, "--labels", labels).error is None
    assert [(each["category"], each["type"], each["automatic_labels"]) for each in written(tmp_path)] == [
        ("exact_match", "main_idea", ["category"]),
        ("partial_clue", "detail", ["type"]),
        ("trick", "detail", ["type"]),
    ]
    assert [each["flags"] for each in written(tmp_path)] == [[], ["repeated_question"], ["repeated_question"]]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("labels.jsonl", "labels.jsonl:1: the data has 0 questions with id 8"),
        ("questions.jsonl", "would overwrite"),
    ],
)
def test_labels_are_never_lost(allennlp, archive, tmp_path, name, message):
    data = write(tmp_path / "data.jsonl", LINE | {"id": 7})
    labels = write(tmp_path / name, {"id": 8 if name == "labels.jsonl" else 7, "type": "detail"})
    assert message in allennlp("audit", archive, data, "-s", tmp_path, "--labels", labels).error


def workbook(folder):
    header, *rows = openpyxl.load_workbook(folder / "findings.xlsx").active.iter_rows()
    return [{name.value: cell for name, cell in zip(header, row, strict=True)} for row in rows]


def test_planted_flaws_are_found_at_their_rows_and_handed_back(allennlp, archive, tmp_path):
    assert allennlp("audit", archive, PLANTED, "-s", tmp_path).error is None
    need_a_real_model = {"wrong_key", "second_answer", "answerable_without_passage"}
    for number, (line, row) in enumerate(zip(written(tmp_path), workbook(tmp_path), strict=True), 2):
        assert line["source"] == row["Audit source"].value == f"{PLANTED}:{number}"
        assert set((row["planted"].value or "").split()) - need_a_real_model <= set(line["flags"])
        assert [each["flag"] for each in line["findings"]] == line["flags"]
        assert row["Audit priority"].value == line["priority"]
        assert all(each["message"] in row["Audit findings"].value for each in line["findings"])


def test_the_workbook_keeps_the_users_cells_and_can_be_audited_again(allennlp, archive, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Passage", "Question", "A", "B", "Key", "Note", "Weight", "Code"])
    book.active.append(["The cat is red.", "Which?", "=1+1", "red", "B", "@me", 0.5, "007"])
    book.active["C2"].data_type, book.active["G2"].number_format = "s", "0%"
    book.save(tmp_path / "set.xlsx")
    allennlp("audit", archive, tmp_path / "set.xlsx", "-s", tmp_path / "first")
    allennlp("audit", archive, tmp_path / "first/findings.xlsx", "-s", tmp_path / "second")
    (first,), (second,) = workbook(tmp_path / "first"), workbook(tmp_path / "second")
    assert list(first) == list(second) and list(first)[5:9] == ["Note", "Weight", "Code", "Audit priority"]
    assert [(second[name].value, second[name].data_type) for name in ("A", "Weight", "Code")] == [
        ("=1+1", "s"),
        (0.5, "n"),
        ("007", "s"),
    ]
    assert second["Weight"].number_format == "0%"


@pytest.mark.parametrize(("data", "count"), [(QUESTIONS, 5), (FIXTURES / "exam_text/paper.txt", 4)])
def test_other_formats_get_our_columns(allennlp, archive, tmp_path, data, count):
    allennlp("audit", archive, data, "-s", tmp_path)
    rows = [
        [row[name].value for name in ("passage", "option B", "answer letter")] for row in workbook(tmp_path)
    ]
    asked = [(passage, each) for passage in AutoReader().read_passages(data) for each in passage.questions]
    assert len(rows) == count
    assert rows == [[passage.text, each.options[1], "ABCDE"[each.answer]] for passage, each in asked]


@pytest.mark.parametrize("key", ["A, B", "AB", "a and b", [0, 1], ["red", "blue"]])
def test_several_keys_are_a_finding(allennlp, archive, tmp_path, key):
    allennlp("audit", archive, write(tmp_path / "data.jsonl", LINE | {"answer": key}), "-s", tmp_path)
    assert "names several options" in written(tmp_path)[0]["findings"][0]["message"]
    assert "no keys that can be used" in (tmp_path / "report.html").read_text()


@pytest.fixture
def asked(monkeypatch):
    """The questions that reach the model. It is interrupted once there are `asked.most`."""

    class Asked(list):
        most = float("inf")

    seen, score = Asked(), AnsweringModel.score_questions

    def counted(model, passages):
        if len(seen) >= seen.most:
            raise KeyboardInterrupt
        seen.extend(question.text for passage in passages for question in passage.questions)
        return score(model, passages)

    monkeypatch.setattr(AnsweringModel, "score_questions", counted)
    return seen


def test_a_stopped_audit_recovers_and_an_edit_is_read_alone(allennlp, language_models, tmp_path, asked):
    data, whole, broken = tmp_path / "set.csv", tmp_path / "whole", tmp_path / "broken"
    data.write_text(PLANTED.read_text())
    allennlp("audit", language_models["t5"], data, "-s", whole)
    readings, asked[:], asked.most = len(asked), [], 30
    assert allennlp("audit", language_models["t5"], data, "-s", broken).error == 130
    assert not (broken / "report.html").exists()
    asked.most = float("inf")
    assert allennlp("audit", language_models["t5"], data, "-s", broken, "--recover").error is None
    assert len(asked) == readings
    for name in ("questions.jsonl", "report.html", "summary.json"):
        assert (broken / name).read_bytes() == (whole / name).read_bytes()

    asked.clear()
    data.write_text(
        data.read_text().replace("Where was the", "Where lay the").replace("Lamp oil,B", "Lamp oil,C")
    )
    allennlp("audit", language_models["t5"], data, "-s", broken)
    assert set(asked) == {"Where lay the shoe?"} and written(broken)[0]["key"] == 2
    assert (
        "the model has changed" in allennlp("audit", language_models["chat"], data, "-s", broken, "-r").error
    )


def test_a_full_disk_leaves_the_last_runs_files(allennlp, archive, tmp_path, monkeypatch):
    def fill_up(path, content, write=Path.write_bytes):
        if ".xlsx" in path.suffixes:
            raise OSError(28, "No space left on device")
        write(path, content)

    allennlp("audit", archive, QUESTIONS, "-s", tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.glob("[!.]*")}
    monkeypatch.setattr(Path, "write_bytes", fill_up)
    assert "No space left" in allennlp("audit", archive, PLANTED, "-s", tmp_path).error
    assert len(before) == 4 and before == {path: path.read_bytes() for path in tmp_path.glob("[!.]*")}


def test_an_output_that_cannot_be_written_is_found_first(allennlp, archive, tmp_path, asked):
    (tmp_path / "findings.xlsx").mkdir()
    assert "findings.xlsx cannot be written" in allennlp("audit", archive, QUESTIONS, "-s", tmp_path).error
    assert not asked


def test_no_log_level_hides_a_readers_note_from_the_report(allennlp, archive, tmp_path):
    logging.disable()
    try:
        allennlp("audit", archive, FIXTURES / "moodle_xml/quiz.xml", "-s", tmp_path)
    finally:
        logging.disable(logging.NOTSET)
    assert "skipped 1 question: 1 essay" in (tmp_path / "report.html").read_text()


def test_a_habit_is_told_once_in_the_verdict(allennlp, archive, tmp_path):
    options = ["It is blue", "It is as red as any cat could be", "It is grey"]
    lines = [LINE | {"question": f"What of cat {at}?", "options": options, "answer": 1} for at in range(8)]
    printed = allennlp("audit", archive, write(tmp_path / "data.jsonl", *lines), "-s", tmp_path).output
    summary, habits = (
        json.loads((tmp_path / "summary.json").read_text()),
        ["lopsided_keys", "longest_option_is_key"],
    )
    assert [(each["flag"], each["questions"]) for each in summary["habits"]] == [(each, 8) for each in habits]
    assert all(
        each["habits"] == habits and not set(habits) & set(each["flags"]) for each in written(tmp_path)
    )
    for text in printed, (tmp_path / "report.html").read_text():
        assert text.count("B is the key of 8 of the 8") == text.count("The key is the longest") == 1
    low, high = summary["ceiling"]["interval"]
    assert 0 <= low < summary["ceiling"]["estimate"] < high <= 1 and summary["types"]["detail"] == 8
