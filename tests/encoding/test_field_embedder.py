"""The model in AllenNLP's own words, and AllenNLP's own tools on it."""

import json
import logging
import os
from dataclasses import replace

import pytest
import torch
from allennlp.commands.train import train_model, train_model_from_file
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.common.testing import ModelTestCase
from allennlp.data import Vocabulary
from allennlp.interpret.saliency_interpreters import SimpleGradient
from allennlp.models import Model
from allennlp.predictors import Predictor

import dcmn_plugin
from dcmn_plugin.data import Passage, Question
from tests.helpers import FIXTURES, QUESTIONS, ROOT, TINY_CONFIG, fixture_passages, one_by_one
from tests.tiny_configs import tiny_config

LINE = {
    "passage": "The cat is red. The dog is blue.",
    "question": "Which",
    "options": ["red cat", "blue", "a b c"],
}


def config_for(name, encoders, folder):
    return tiny_config(ROOT / f"training_configs/fields/{name}.jsonnet", encoders, None, folder)


@pytest.fixture(scope="module", params=["bert", "glove_lstm"])
def run(request, encoders, tmp_path_factory):
    config = config_for(request.param, encoders, tmp_path_factory.mktemp("vectors"))
    train_model(config, str(folder := tmp_path_factory.mktemp("run")))
    logging.getLogger().handlers.clear()
    return folder


def test_it_trains_saves_and_loads_on_race(encoders, tmp_path):
    config = config_for("bert", encoders, tmp_path)
    config["dataset_reader"]["type"] = "race"
    config["train_data_path"] = config["validation_data_path"] = str(FIXTURES / "race")
    config.to_file(str(tmp_path / "config.json"))
    case = ModelTestCase()
    case.setup_method()
    pooler = {
        f"embedder.text_field_embedder.token_embedder_tokens.transformer_model.pooler.dense.{each}"
        for each in ("weight", "bias")
    }
    case.ensure_model_can_train_save_and_load(tmp_path / "config.json", gradients_to_ignore=pooler)
    case.teardown_method()


def test_train_evaluate_and_predict_agree(allennlp, run):
    trained = json.loads((run / "metrics.json").read_text())
    evaluated = json.loads(allennlp("evaluate", run / "model.tar.gz", QUESTIONS).output)
    assert evaluated["accuracy"] == trained["best_validation_accuracy"]
    line = json.loads(allennlp("predict", run, QUESTIONS).output.splitlines()[0])
    (alone,) = Predictor.from_path(run).predict_json(fixture_passages()[0].to_json())["answers"]
    assert line["answers"][0]["probabilities"] == pytest.approx(alone["probabilities"], abs=1e-5)


def test_neither_the_batch_nor_the_options_order_counts(run):
    model = dcmn_plugin.load(run)
    together = model.answer_all(fixture_passages())
    for passage, answer in zip(one_by_one(fixture_passages()), together, strict=True):
        turned = replace(passage.questions[0], options=passage.questions[0].options[::-1])
        (alone,) = model.answer_all([replace(passage, questions=(turned,))])
        assert alone["probabilities"][::-1] == pytest.approx(answer["probabilities"], abs=1e-5)


def test_of_a_long_passage_the_questions_part_is_read(run):
    passage = Passage("It is the pen. " * 600 + "The cat is red.", (Question("cat", ("red cat", "blue")),))
    (answer,) = dcmn_plugin.load(run).answer_all([passage])
    assert 0 < answer["passage_read"] < 1 and not answer["truncated"]
    assert min(each["start"] for each in answer["evidence"]) > 0


def test_saliency_is_that_of_the_chosen_options_row(run):
    predictor = Predictor.from_path(run)
    chosen = predictor.predict_json(LINE)["answers"][0]["answer"]
    (instance,) = predictor.json_to_labeled_instances(LINE)
    assert chosen in " ".join(token.text for token in instance["tokens"][0]).partition("hich")[2]
    (shares,) = SimpleGradient(predictor).saliency_interpret_from_json(LINE)["instance_1"].values()
    assert sum(shares) == pytest.approx(1) and min(shares[: len(instance["tokens"][0])]) > 0


def test_every_part_of_the_paper_trains_over_it(encoders, tmp_path):
    config = config_for("bert", encoders, tmp_path)
    config["model"].params.update(
        sentence_selector={"type": "bilinear", "top_k": 1},
        reencode_selection=True,
        option_interaction="order_free",
    )
    config["data_loader"] = {"type": "questions", "batch_size": 2, "split_passages": True}
    model = train_model(config, str(tmp_path / "run"))
    assert model.sentence_selector.option_scorer.weight.any()


def test_an_initializer_is_applied_and_an_embedder_is_needed(encoders):
    config = {
        "type": "plain_multiple_choice",
        "initializer": {"regexes": [["^linear_head", {"type": "constant", "val": 3}]]},
    }
    embedder = {"embedder": {"model_name": encoders["bert"], "layout": "per_option"}}
    assert (
        Model.from_params(Params(config | embedder).duplicate(), vocab=Vocabulary())
        .linear_head.scorer.weight.eq(3)
        .all()
    )
    with pytest.raises(ConfigurationError, match='either "embedder", or "text_field_embedder"'):
        Model.from_params(Params(config), vocab=Vocabulary())


def test_the_models_internals_are_captured(archive):
    predictor = Predictor.from_path(archive)
    with predictor.capture_model_internals() as internals:
        predictor.predict_json(LINE)
    outputs = {
        each["name"].partition("(")[0]: each["output"] for each in json.loads(json.dumps(internals)).values()
    }
    assert torch.tensor(outputs["BidirectionalMatcher"]).shape == (1, 3, 48)
    assert outputs["TransformerEmbedder"]["option_mask"] == [[True] * 3]


def test_the_bucket_sampler_the_log_writers_and_print_results(allennlp, tmp_path, monkeypatch):
    for name in ("DIR", "CACHE_DIR", "CONFIG_DIR", "DATA_DIR"):
        monkeypatch.setenv(f"WANDB_{name}", str(tmp_path))
    monkeypatch.setenv("WANDB_MODE", "offline")
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    often = {"summary_interval": 1, "distribution_interval": 1, "batch_size_interval": 1}
    settings = {"trainer.callbacks": [{"type": "tensorboard", **often}, {"type": "wandb", **often}]}
    for loader in ("data_loader", "validation_data_loader"):
        settings[loader] = {"batch_sampler": {"type": "bucket", "batch_size": 2}}
    train_model_from_file(TINY_CONFIG, str(tmp_path / "run"), json.dumps(settings))
    logging.getLogger().handlers.clear()
    (events,), (kept,) = tmp_path.glob("run/log/train/*"), tmp_path.glob("run/wandb/offline-run-*/*.wandb")
    assert all(b"parameter_histogram/scorer.weight" in each.read_bytes() for each in (events, kept))
    for keys, heading in ([], "best_validation_accuracy"), (["-k", "best_epoch"], "best_epoch"):
        header, row = allennlp("print-results", tmp_path, *keys).output.splitlines()
        assert (
            heading in header
            and row.startswith(f"{tmp_path / 'run'}{os.sep}metrics.json, ")
            and "N/A" not in row
        )
