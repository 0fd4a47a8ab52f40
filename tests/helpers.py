"""Short ways to build and run models over the tiny encoders."""

import json
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import pytest
import torch
from allennlp.common import Params
from allennlp.data import Vocabulary
from allennlp.models import Model

from dcmn_plugin.data.readers import MultipleChoiceReader, to_instance

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "fixtures"
QUESTIONS = FIXTURES / "multiple_choice.jsonl"
CLOZE = FIXTURES / "cnn_dailymail"
TINY_CONFIG = FIXTURES / "tiny.jsonnet"
READER_SAMPLES = {
    "multiple_choice": "multiple_choice.jsonl",
    "multiple_choice_table": "table/questions.csv",
    "race": "race/middle/1.txt",
    "mctest": "mctest/mc160.sample.tsv",
    "mcscript": "mcscript/semeval.xml",
    "story_cloze": "story_cloze/cloze sample - val.csv",
    "dream": "dream/sample.json",
    "cnn_dailymail": "cnn_dailymail/questions/ferry.question",
}
LAYOUTS = ["prompt", "per_passage", "per_option", "per_question", "separate"]
SHARED_PROMPT = {"type": "prompt", "shared_layers": 1}
REREAD = SHARED_PROMPT | {"reread": True}
FAMILIES = ["bert", "t5"]


def build_model(model_name, layout="per_passage", embedder=None, seed=0, **changes):
    """`dcmn` with all three parts, ready to predict."""
    torch.manual_seed(seed)
    layout = dict(layout) if isinstance(layout, dict) else layout  # Params empties what it is given
    config = {
        "type": "dcmn",
        "embedder": {"model_name": model_name, "layout": layout, "dropout": 0.0, **(embedder or {})},
        "sentence_selector": {"type": "cosine", "top_k": 2},
        "option_interaction": "order_free",
        "matcher": "bidirectional",
    }
    return Model.from_params(Params(config | changes), vocab=Vocabulary()).eval()


def prompted(model_name, **settings):
    embedder = {"model_name": model_name, "layout": "prompt", "frozen": True, "readout": True, **settings}
    return Model.from_params(Params({"type": "prompted", "embedder": embedder}), vocab=Vocabulary()).eval()


def fixture_passages():
    return list(MultipleChoiceReader().read_passages(QUESTIONS))


def about(metrics, **tolerance):
    """`pytest.approx` takes no dict that holds a list, as metrics do."""
    return {name: pytest.approx(value, **tolerance) for name, value in metrics.items()}


def one_by_one(passages):
    return [replace(passage, questions=(question,)) for passage in passages for question in passage.questions]


def answers(model, passages):
    lines = model.forward_on_instances([to_instance(passage) for passage in passages])
    return [answer for line in lines for answer in line["answers"]]


def probabilities(model, passages):
    """Those of every option of every question, end to end."""
    return [probability for answer in answers(model, passages) for probability in answer["probabilities"]]


def easy_to_learn(folder):
    """Overrides that train and validate on questions whose key is always the same word."""
    others = ["blue", "green", "black", "white", "pink", "grey"]
    lines = [
        {"passage": f"It is {n}.", "question": "Which", "options": ["red", *pair], "answer": 0}
        for n, pair in enumerate(combinations(others, 2))
    ]
    (path := folder / "easy.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    settings = {
        "trainer.optimizer": {"type": "adam", "lr": 0.01},
        "trainer.validation_metric": "-calibrated_loss",
    }
    return settings | dict.fromkeys(["train_data_path", "validation_data_path"], str(path))


def set_epoch_scores(monkeypatch, scores):
    """The `calibrate` callback then reports `scores[epoch]` as the metric `score`."""

    def after_validation(self, trainer):
        trainer.model.pending_metrics = {"score": scores[trainer._epochs_completed]}

    monkeypatch.setattr("dcmn_plugin.training.callbacks.Calibrate.after_validation", after_validation)
