import json
import logging

import pytest
from allennlp.commands.train import TrainModel
from allennlp.common import Params

from dcmn_plugin.data.readers import MultipleChoiceReader, passage_of
from tests.helpers import QUESTIONS, TINY_CONFIG


@pytest.fixture
def settings(tmp_path):
    """Fifty passages, each twice over."""
    line = {"question": "Which", "options": ["red", "blue"], "answer": 0}
    path = tmp_path / "all.jsonl"
    path.write_text("".join(json.dumps(line | {"passage": f"It is {n % 50}."}) + "\n" for n in range(100)))
    paths = dict.fromkeys(["train_data_path", "validation_data_path"], str(path))
    return {"type": "hold_out", "held_out_questions": 9, **paths}


def trainer_of(tmp_path, settings):
    params = Params.from_file(TINY_CONFIG, settings)
    del params["evaluation"], params["include_in_archive"]
    return TrainModel.from_params(params, serialization_dir=str(tmp_path / "run"), local_rank=0).trainer


def sides(tmp_path, settings):
    trainer = trainer_of(tmp_path, settings)
    loaders = trainer.data_loader, trainer._validation_data_loader
    return [[passage_of(instance).text for instance in loader.iter_instances()] for loader in loaders]


def test_no_copy_of_a_held_out_passage_is_trained_on(tmp_path, settings):
    train, validation = sides(tmp_path, settings)
    assert (len(train), len(validation)) == (90, 9)
    assert not set(train) & set(validation)
    written = MultipleChoiceReader().read_passages(tmp_path / "run/held_out.jsonl")
    assert [passage.text for passage in written] == validation


def test_at_most_a_fifth_is_held_out(tmp_path, settings):
    train, validation = sides(tmp_path, settings | {"held_out_questions": 500, "max_train_questions": 30})
    assert (len(train), len(validation)) == (30, 20)


@pytest.mark.parametrize(("wanted", "epochs"), [(80, 1), (100, 2), (700, 3)])
def test_a_small_set_gets_more_epochs(tmp_path, settings, monkeypatch, wanted, epochs):
    monkeypatch.setattr("dcmn_plugin.training.hold_out.QUESTIONS_TO_SEE", wanted)
    assert trainer_of(tmp_path, settings | {"trainer.num_epochs": "auto"})._num_epochs == epochs


def test_separate_validation_data_is_used_whole(tmp_path, settings):
    train, validation = sides(tmp_path, settings | {"validation_data_path": str(QUESTIONS)})
    assert (len(train), len(validation)) == (100, 3)


def test_evaluate_scores_all_of_its_data(allennlp, tmp_path, settings):
    allennlp("train", TINY_CONFIG, "-s", tmp_path / "run", "-o", settings | {"max_train_questions": 8})
    logging.getLogger().handlers.clear()  # training logs to standard output
    result = allennlp("evaluate", tmp_path / "run/model.tar.gz", settings["train_data_path"])
    assert json.loads(result.output)["questions"] == 100


def test_questions_with_no_passage_are_held_out_one_by_one(tmp_path, settings):
    table = tmp_path / "all.csv"
    table.write_text("question,A,B,answer\n" + "".join(f"Which is {n % 20}?,red,blue,A\n" for n in range(40)))
    settings |= dict.fromkeys(["train_data_path", "validation_data_path"], str(table))
    train, validation = sides(tmp_path, settings | {"dataset_reader": {"type": "multiple_choice_table"}})
    assert (len(train), len(validation)) == (32, 8)
