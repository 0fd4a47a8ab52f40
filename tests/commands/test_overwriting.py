import os
import shutil
from pathlib import Path

import pytest

from tests.helpers import FIXTURES, QUESTIONS, TINY_CONFIG


@pytest.fixture
def project(trained_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(trained_run, "run")
    shutil.copytree(FIXTURES / "mctest", "mctest")
    os.mkdir("data")
    for name in ("data/questions.jsonl", "data/results.json", "other.jsonl", "other.preds"):
        shutil.copy(QUESTIONS, name)
    os.symlink("other.jsonl", "link.jsonl")
    os.link("other.jsonl", "twin.jsonl")
    Path("own.jsonnet").write_text(f"(import '{TINY_CONFIG}') + {{train_data_path: 'data/*.jsonl'}}")
    return lambda: {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "evaluate run other.jsonl --output-file other.jsonl",
        "evaluate run other.jsonl --predictions-output-file ./data/../other.jsonl",
        "evaluate run data/questions.jsonl,other.jsonl --output-file other.jsonl,new.json",
        "evaluate run other.jsonl --output-file run/config.json",
        "evaluate run mctest/mc160.sample.tsv --reader mctest --output-file mctest/mc160.sample.ans",
        "evaluate run other.preds --predictions-output-file new.json --auto-names PREDS",
        "predict run other.jsonl --output-file link.jsonl",
        "predict run other.jsonl --output-file twin.jsonl",
        "predict run/model.tar.gz other.jsonl --output-file run/model.tar.gz",
        "predict run other.jsonl --output-file run/encoder/tokenizer.json",
        "predict run/model.tar.gz other.jsonl --weights-file run/best.th --output-file run/best.th",
        "predict run data --output-file data/questions.jsonl",
        "predict run data --output-file data/new.jsonl",
        "predict run data/*.jsonl --output-file data/questions.jsonl",
        "predict run data/*.jsonl --output-file data/new.jsonl",
        "audit run data -s data",
        "audit run other.jsonl --labels data/questions.jsonl -s data",
        "ablate own.jsonnet --data data/results.json -s data",
        "train own.jsonnet -s data --force",
        "train run/config.json -s run --force",
        "train own.jsonnet -s run --force -o {'model.start_from':'run/model.tar.gz'}",
        "find-lr own.jsonnet -s data --force",
        "build-vocab own.jsonnet data/questions.jsonl --force",
    ],
)
def test_a_command_is_refused_before_its_model_loads(allennlp, project, monkeypatch, command):
    before = project()
    monkeypatch.setattr("allennlp.models.Model.from_params", None)
    assert "would overwrite the input" in allennlp(*command.split()).error
    assert project() == before


@pytest.mark.parametrize(
    "command",
    [
        "evaluate run other.jsonl --output-file run/metrics.json",
        "evaluate run other.jsonl --output-file other.jsonl --auto-names METRICS",
        "evaluate run other.jsonl,twin.jsonl --output-file /dev/null,/dev/null --predictions-output-file a,b",
        "predict run data/*.jsonl --output-file data/answers.txt",
        "audit run other.jsonl -s run",
        "audit run other.jsonl -s .",
    ],
)
def test_an_output_may_stand_beside_the_inputs(allennlp, project, command):
    before = project()
    assert allennlp(*command.split()).error is None
    assert project() != before


@pytest.mark.parametrize(
    "command",
    [
        "evaluate run other.jsonl --output-file new.json --predictions-output-file ./new.json",
        "evaluate run other.jsonl,twin.jsonl --output-file new.json,new.json",
        "evaluate run other.jsonl,other.preds --output-file new.json --auto-names METRICS",
    ],
)
def test_no_output_takes_the_place_of_another(allennlp, project, command):
    before = project()
    assert "two of the outputs would be written to" in allennlp(*command.split()).error
    assert project() == before


def test_with_no_command_the_help_is_shown(allennlp):
    assert "usage: allennlp" in allennlp().output
