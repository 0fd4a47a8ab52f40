import json
import logging
import shutil

import pytest
from allennlp.commands.train import train_model_from_file

import dcmn_plugin
from dcmn_plugin.data import Passage, Question
from tests.helpers import CLOZE, QUESTIONS, ROOT, TINY_CONFIG


def train(config, folder, overrides):
    train_model_from_file(config, str(folder), overrides | {"trainer.num_epochs": 1})
    logging.getLogger().handlers.clear()  # training logs to standard output
    return folder


def train_reader(folder, data):
    paths = dict.fromkeys(["train_data_path", "validation_data_path"], str(data))
    return train(ROOT / "training_configs/cloze/attentive_reader.jsonnet", folder, paths)


def predicted(allennlp, model, *data):
    lines = map(json.loads, allennlp("predict", model, *data).output.splitlines())
    return [each for line in lines for answer in line["answers"] for each in answer["probabilities"]]


def mean(allennlp, models, *data):
    columns = zip(*(predicted(allennlp, model, *data) for model in models), strict=True)
    return pytest.approx([sum(column) / len(models) for column in columns], abs=1e-5)


def test_an_ensemble_averages_stands_alone_and_exports(allennlp, archive, encoders, tmp_path):
    other = train(TINY_CONFIG, tmp_path / "other", {"model.embedder.model_name": encoders["t5"]})
    expected = mean(allennlp, [archive, other], QUESTIONS)
    assert allennlp("ensemble", archive, other, "-s", tmp_path / "both").error is None
    shutil.rmtree(other)
    both = tmp_path / "both/model.tar.gz"
    assert predicted(allennlp, both, QUESTIONS) == expected
    assert json.loads(allennlp("evaluate", both, QUESTIONS).output)["questions"] == 5
    assert allennlp("export", both, "-s", tmp_path / "export").error is None
    assert predicted(allennlp, tmp_path / "export", QUESTIONS) == expected


def test_members_keep_their_own_vocabularies_and_must_be_of_one_kind(allennlp, archive, tmp_path):
    readers = [train_reader(tmp_path / name, CLOZE / name) for name in ("questions", "four_lines.txt")]
    allennlp("ensemble", *readers, "-s", tmp_path / "both")
    data = (CLOZE, "--use-dataset-reader")
    assert predicted(allennlp, tmp_path / "both", *data) == mean(allennlp, readers, *data)
    assert "must be of one kind" in allennlp("ensemble", archive, readers[0], "-s", tmp_path / "mixed").error
    assert "at least two" in allennlp("ensemble", archive, "-s", tmp_path / "one").error


def test_an_ensemble_of_ready_models_is_asked_for_a_second_answer(allennlp, language_models, tmp_path):
    allennlp("ensemble", language_models["t5"], language_models["chat"], "-s", tmp_path)
    passage = Passage("It is red.", (Question("Which", ("red", "blue", "cat"), 0),))
    assert dcmn_plugin.load(tmp_path).examine([passage])[0].reading.second is not None
