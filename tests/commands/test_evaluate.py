import json

import pytest

from tests.helpers import FIXTURES, QUESTIONS, fixture_passages


def test_train_evaluate_and_predict_agree(allennlp, trained_run, archive):
    trained = json.loads((trained_run / "metrics.json").read_text())
    evaluated = json.loads(allennlp("evaluate", archive, QUESTIONS).output)
    predicted = allennlp("predict", archive, QUESTIONS).output.splitlines()
    choices = [answer["index"] for line in predicted for answer in json.loads(line)["answers"]]
    keys = [question.answer for passage in fixture_passages() for question in passage.questions]
    scored = sum(choice == key for choice, key in zip(choices, keys, strict=True)) / len(keys)
    assert trained["best_validation_accuracy"] == evaluated["accuracy"] == scored
    assert set(evaluated) == {
        "accuracy",
        "accuracy_detail",
        "accuracy_inference",
        "loss",
        "questions",
        "warnings",
    }


def test_the_batch_size_changes_no_metric(allennlp, archive):
    small, large = (allennlp("evaluate", archive, QUESTIONS, "--batch-size", n).output for n in (1, 50))
    assert json.loads(small) == pytest.approx(json.loads(large), abs=1e-5)


def test_another_reader_and_the_stock_output_files(allennlp, archive, tmp_path):
    files = [
        "--output-file",
        tmp_path / "metrics.json",
        "--predictions-output-file",
        tmp_path / "answers.jsonl",
    ]
    allennlp("evaluate", archive, FIXTURES / "race", "--reader", "race", *files)
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert metrics["questions"] == 5
    assert 5 * metrics["accuracy"] == pytest.approx(
        3 * metrics["accuracy_middle"] + 2 * metrics["accuracy_high"]
    )
    assert "ferry" in (tmp_path / "answers.jsonl").read_text()


def test_a_question_without_an_answer_is_named(allennlp, archive):
    error = allennlp("evaluate", archive, FIXTURES / "sample/question.jsonl").error
    assert "question.jsonl:1: question 1 has no answer" in error


def test_truncated_questions_are_counted_in_a_warning(allennlp, archive, caplog, tmp_path):
    line = {"passage": "It is red. " * 150, "question": "Which", "options": ["red", "blue"], "answer": 0}
    lines = [line, line | {"question": "Which " * 600}, line | {"options": ["red", "blue " * 600]}]
    (tmp_path / "long.jsonl").write_text("\n".join(map(json.dumps, lines)))
    allennlp("evaluate", archive, tmp_path / "long.jsonl")
    assert "2 questions were too long" in caplog.text


@pytest.mark.parametrize(
    ("reader", "folder", "questions", "groups"),
    [
        ("mctest", "mctest", 12, ["mc160", "mc500", "multiple", "one"]),
        ("mcscript", "mcscript", 4, ["commonsense", "positive-merged", "text"]),
        ("story_cloze", "story_cloze", 3, []),
        ("dream", "dream", 3, []),
        ("multiple_choice_table", "table", 4, ["detail", "inference"]),
        ("{type: 'multiple_choice_table', columns: {type: null}}", "table", 4, []),
    ],
)
def test_any_model_runs_on_any_format(allennlp, archive, reader, folder, questions, groups):
    metrics = json.loads(allennlp("evaluate", archive, FIXTURES / folder, "--reader", reader).output)
    assert [name.removeprefix("accuracy_") for name in metrics if "_" in name] == groups
    lines = allennlp("predict", archive, FIXTURES / folder, "--reader", reader).output.splitlines()
    assert sum(len(json.loads(line)["answers"]) for line in lines) == metrics["questions"] == questions


def test_broken_reader_settings_are_refused(allennlp, archive):
    assert (
        "--reader is not valid jsonnet"
        in allennlp("evaluate", archive, QUESTIONS, "--reader", "{type:").error
    )
