import json
import re

import pytest

from dcmn_plugin.analysis.categories import CATEGORIES
from tests.helpers import CLOZE, QUESTIONS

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
    assert "0.0 ± 0.0" in report
    cells = [list(map(float, each)) for each in re.findall(r">([\d.]+) \((\d+) to (\d+)\)<", report)]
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
