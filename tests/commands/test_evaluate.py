import json

import pytest

import dcmn_plugin
from dcmn_plugin.answering.statistics import accuracy_interval, difference_interval
from tests.helpers import FIXTURES, QUESTIONS, about, fixture_passages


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
        "interval",
        "loss",
        "questions",
        "warnings",
    }


def test_the_batch_size_changes_no_metric(allennlp, archive):
    small, large = (allennlp("evaluate", archive, QUESTIONS, "--batch-size", n).output for n in (1, 50))
    assert json.loads(small) == about(json.loads(large), abs=1e-5)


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


def test_a_comparison_pairs_the_answers_that_each_model_gives_alone(
    allennlp, archive, language_models, tmp_path
):
    data, models = FIXTURES / "sample/validation.jsonl", [archive, language_models["t5"]]
    loaded = list(map(dcmn_plugin.load, models))
    passages = list(loaded[0].read(data))
    keys, texts = zip(*((q.answer, each.text) for each in passages for q in each.questions), strict=True)
    first, second = (
        [answer["index"] == key for answer, key in zip(model.answer_all(passages), keys, strict=True)]
        for model in loaded
    )
    assert sum(first) != sum(second)

    written = tmp_path / "metrics.json"
    printed = allennlp("evaluate", models[0], data, "--compare", models[1], "--output-file", written).output
    metrics, gain = json.loads(printed), difference_interval(first, second, texts)
    assert metrics == json.loads(written.read_text())
    assert metrics["interval"] == loaded[0].evaluate(data)["interval"]
    assert metrics["interval"] == list(accuracy_interval(first, texts)[1:])
    assert metrics["compared"] == {
        "accuracy": loaded[1].evaluate(data)["accuracy"],
        "difference": pytest.approx(metrics["compared"]["accuracy"] - metrics["accuracy"]),
        "interval": [gain.low, gain.high],
    }


def test_each_input_is_compared_by_itself(allennlp, archive):
    inputs = f"{QUESTIONS},{FIXTURES / 'mctest'}"
    both = json.loads(allennlp("evaluate", archive, inputs, "--compare", archive).output)
    alone = json.loads(allennlp("evaluate", archive, FIXTURES / "mctest").output)
    assert both["mctest_interval"] == alone["interval"] != both["multiple_choice_interval"]
    low, high = both["mctest_compared"]["interval"]
    assert low < both["mctest_compared"]["difference"] == 0 < high
    assert "one output for each input" in allennlp("evaluate", archive, inputs, "--output-file", "a").error


def test_a_failure_leaves_the_earlier_outputs(allennlp, archive, tmp_path):
    cloze_only = FIXTURES / "archives/1/attentive_reader/model.tar.gz"
    (earlier := tmp_path / "answers.jsonl").write_text("earlier")
    files = ["--predictions-output-file", earlier, "--output-file", tmp_path / "metrics.json"]
    assert (
        "only cloze questions"
        in allennlp("evaluate", archive, QUESTIONS, "--compare", cloze_only, *files).error
    )
    assert (list(tmp_path.iterdir()), earlier.read_text()) == ([earlier], "earlier")


def test_inputs_that_share_a_name_keep_their_own_metrics(allennlp, archive, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    line = {"passage": "It is red.", "question": "Which", "options": ["red", "blue"], "answer": 0}
    counts = {"a/dev.jsonl": 1, "b/dev.jsonl": 2, "b/other.jsonl": 3}
    for name, count in counts.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("\n".join([json.dumps(line)] * count))
    metrics = json.loads(allennlp("evaluate", archive, ",".join(counts)).output)
    assert {key: value for key, value in metrics.items() if key.endswith("_questions")} == {
        "a/dev.jsonl_questions": 1,
        "b/dev.jsonl_questions": 2,
        "other_questions": 3,
    }
