import io
import json
import shutil

import pytest
from allennlp.commands.train import train_model_from_file
from allennlp.predictors import Predictor

from tests.helpers import FIXTURES, QUESTIONS, TINY_CONFIG
from tests.tiny_encoders import save_encoder


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_prints_one_line_for_each_input_line(allennlp, archive, tmp_path):
    result = allennlp("predict", archive, QUESTIONS, "--output-file", tmp_path / "out.jsonl")
    assert [(line["id"], len(line["answers"])) for line in lines(result.output)] == [
        ("kite", 1),
        (2, 3),
        (None, 1),
    ]
    assert (tmp_path / "out.jsonl").read_text() == result.output


def test_reads_standard_input(allennlp, archive, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(QUESTIONS.read_bytes())))
    from_file = allennlp("predict", archive, QUESTIONS, "--batch-size", 1)
    assert allennlp("predict", archive, "-").output == from_file.output != ""


@pytest.mark.parametrize(
    "flags", [["--reader", "race"], ["--use-dataset-reader", "-o", {"dataset_reader.type": "race"}]]
)
def test_through_a_reader_there_is_a_line_for_each_passage(allennlp, archive, flags):
    output = allennlp("predict", archive, FIXTURES / "race", "--batch-size", 1, *flags).output
    assert [len(line["answers"]) for line in lines(output)] == [2, 2, 0, 1]


def test_a_bad_line_is_named_and_the_answers_before_it_stay(allennlp, archive, tmp_path):
    path, output = tmp_path / "in.jsonl", tmp_path / "out.jsonl"
    path.write_text(QUESTIONS.read_text() + '{"passage": "Text.", "question": "Why?"}\n')
    result = allennlp("predict", archive, path, "--output-file", output, "--silent")
    assert result.error.startswith(f'error: {path}:4: "options" is missing')
    assert (result.output, len(lines(output.read_text()))) == ("", 3)


def test_a_line_that_the_model_refuses_is_named_too(allennlp, archive, tmp_path):
    path = tmp_path / "in.jsonl"
    line = {"passage": "Text.", "question": "Which?", "options": list(map(str, range(30)))}
    path.write_text(QUESTIONS.read_text() + json.dumps(line))
    assert len(lines(allennlp("predict", archive, path).output)) == 4
    result = allennlp("predict", archive, path, "-o", {"model.embedder.layout": "prompt"})
    assert result.error.startswith(f"error: {path}:4: the prompt layout")
    assert len(lines(result.output)) == 3


def test_a_mistake_never_empties_an_existing_file(allennlp, archive, tmp_path):
    path = shutil.copy(QUESTIONS, tmp_path)
    assert "no such file" in allennlp("predict", archive, "missing.jsonl", "--output-file", path).error
    assert "would overwrite the input" in allennlp("predict", archive, path, "--output-file", path).error
    assert (tmp_path / QUESTIONS.name).read_text() == QUESTIONS.read_text()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--silent"], "needs --output-file"),
        (["--batch-size", 0], "at least 1"),
        (["--reader", "rase"], "rase"),
    ],
)
def test_bad_flags_are_explained(allennlp, archive, flags, cause):
    assert cause in allennlp("predict", archive, QUESTIONS, *flags).error


def test_an_archive_needs_neither_its_encoders_source_nor_its_folder(tmp_path, monkeypatch):
    overrides = {"model.embedder.model_name": save_encoder(tmp_path / "bert", seed=1)}
    train_model_from_file(TINY_CONFIG, str(tmp_path / "run"), overrides)
    question = ("The cat is red.", "Which colour", ["red", "blue"])
    expected = Predictor.from_path(tmp_path / "run").predict(*question)
    shutil.move(tmp_path / "run/model.tar.gz", tmp_path)
    shutil.rmtree(tmp_path / "run")
    shutil.rmtree(tmp_path / "bert")
    monkeypatch.chdir(tmp_path)
    assert Predictor.from_path("model.tar.gz").predict(*question) == expected
