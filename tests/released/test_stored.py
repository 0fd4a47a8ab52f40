"""What users stored with a release still opens, and gives the answers that it gave then."""

import json
import logging
import shutil

import pytest
import torch

import dcmn_plugin
from dcmn_plugin.models.start_from import read_weights
from tests.helpers import FIXTURES

KEPT_SENTENCES = [
    FIXTURES / "archives/1" / name for name in ("kept_sentences", "train_top_layers", "export_shared_layers")
]


def assert_answers_as_stored(allennlp, model, stored):
    output = allennlp("predict", model, stored / "input.jsonl").output
    expected = (stored / "expected.jsonl").read_text()
    tolerance = 5e-3 if "int8" in stored.name else 1e-4  # another processor may round a value the other way
    for line, kept in zip(output.splitlines(), expected.splitlines(), strict=True):
        for answer, was in zip(json.loads(line)["answers"], json.loads(kept)["answers"], strict=True):
            assert answer.keys() >= was.keys()
            assert answer["probabilities"] == pytest.approx(was["probabilities"], abs=tolerance)
            assert answer["evidence"][0]["text"] == was["evidence"][0]["text"]


@pytest.mark.parametrize(
    "stored",
    sorted(set(FIXTURES.glob("archives/*/*/")) - {*KEPT_SENTENCES}),
    ids=lambda path: f"{path.parent.name}/{path.name}",
)
def test_a_model_gives_its_answers(allennlp, stored, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert_answers_as_stored(allennlp, next(stored.glob("model*")), stored)


@pytest.mark.parametrize("stored", sorted(FIXTURES.glob("released/*/stopped_run")))
def test_a_stopped_run_ends_as_the_release_would_have_ended_it(allennlp, stored, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.unpack_archive(stored / "project.tar.gz", filter="data")
    assert allennlp("train", "run/config.json", "-s", "run", "--recover").error is None
    logging.getLogger().handlers.clear()  # training logs to standard output
    shutil.rmtree("t5")
    assert_answers_as_stored(allennlp, "run/model.tar.gz", stored)


@pytest.mark.parametrize("stored", sorted(FIXTURES.glob("released/*/ready_ensemble")))
def test_an_ensemble_of_ready_models_gives_its_answers(allennlp, stored, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.unpack_archive(stored / "project.tar.gz", filter="data")
    assert_answers_as_stored(allennlp, "model.tar.gz", stored)


@pytest.mark.parametrize("stored", sorted(FIXTURES.glob("released/*/ablation")))
def test_an_ablation_is_reported_from_its_runs_with_no_training(allennlp, stored, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # which has no encoder to train
    shutil.unpack_archive(stored / "project.tar.gz", filter="data")
    assert (
        allennlp("ablate", "config.json", "-s", "study", "--seeds", 2, "--variants", "plain head").error
        is None
    )
    assert (tmp_path / "study/results.json").read_text() == (stored / "results.json").read_text()


@pytest.mark.parametrize("folder", KEPT_SENTENCES, ids=lambda path: path.name)
def test_a_model_with_kept_sentences_has_every_weight_and_says_that_it_will_differ(caplog, folder):
    model = dcmn_plugin.load(path := next(folder.glob("model*")))
    assert "its answers will differ" in caplog.text
    stored, loaded = read_weights(str(path)), model._model.state_dict()
    torch.testing.assert_close({name: loaded[name] for name in stored}, stored, atol=0, rtol=0)
    assert sum(
        model.predict("It is red. It is late.", "Which", ["red", "blue"])["probabilities"]
    ) == pytest.approx(1)


@pytest.mark.parametrize("stored", sorted(FIXTURES.glob("released/*/shared_folder")))
def test_a_shared_folder_gives_its_answers(allennlp, stored, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.unpack_archive(stored / "project.tar.gz", filter="data")
    assert_answers_as_stored(allennlp, "shared", stored)
