import json
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from allennlp.common import FromParams, Params
from allennlp.common.checks import ConfigurationError
from allennlp.common.push_to_hf import push_to_hf
from allennlp.common.util import sanitize
from allennlp.data.fields import TextField
from allennlp.data.tokenizers import PretrainedTransformerTokenizer, Tokenizer
from allennlp.training.metrics import Auc, SpearmanCorrelation
from allennlp.training.optimizers import Optimizer

from tests.helpers import QUESTIONS


def test_importing_allennlp_first_registers_the_components_and_loads_no_unused_library(tmp_path):
    code = """
import sys, allennlp.models, allennlp.common.plugins
allennlp.models.Model.by_name("dcmn")
allennlp.common.plugins.import_plugins()
unused = {"nltk", "onnxruntime", "pyarrow", "pytest", "sklearn", "spacy"}
print(allennlp.__version__, *sys.modules.keys() & unused)
"""
    result = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert result.stdout == "2.10.1\n", result.stderr


def test_the_command_works_in_any_directory_and_fails_in_one_line(archive, tmp_path):
    (tmp_path / "in.jsonl").write_text(QUESTIONS.read_text() + "oops\n")
    command = [Path(sys.executable).with_name("allennlp"), "predict", archive, "in.jsonl"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr == "error: in.jsonl:4: not valid JSON: Expecting value at column 1\n"
    assert len(result.stdout.splitlines()) == 3


def test_the_stock_tokenizer_works(encoders):
    tokens = PretrainedTransformerTokenizer(encoders["bert"]).tokenize("red cat")
    assert [token.text for token in tokens] == ["[CLS]", "red", "cat", "[SEP]"]


def test_deferred_libraries_work_when_they_are_used():
    tokens = Tokenizer.by_name("spacy")(keep_spacy_tokens=True, language="blank:en").tokenize("A cat.")
    assert sanitize(TextField(tokens).tokens) == ["A", "cat", "."]
    with pytest.raises(ConfigurationError, match="must be passed Tokens"):
        TextField(["A"])
    for metric in Auc(), SpearmanCorrelation():
        metric(torch.tensor([0.1, 0.9]), torch.tensor([0, 1]))
        assert metric.get_metric() == pytest.approx(1)


def test_huggingface_adamw_steps():
    weight = torch.nn.Parameter(torch.ones(1))
    weight.grad = torch.ones(1)
    Optimizer.by_name("huggingface_adamw")([("weight", weight)], lr=0.5).step()
    assert weight.item() == pytest.approx(0.5)


def test_push_to_hf_says_that_it_is_unsupported(archive):
    with pytest.raises(ConfigurationError, match="unsupported"):
        push_to_hf("name", archive_path=archive)


def test_an_argument_with_a_modern_union_is_built():
    class Holder(FromParams):
        def __init__(self, tokenizer: Tokenizer | None = None):
            self.tokenizer = tokenizer

    assert isinstance(Holder.from_params(Params({"tokenizer": "whitespace"})).tokenizer, Tokenizer)


def test_a_stock_model_still_trains_and_predicts(allennlp, tmp_path):
    (tmp_path / "data.jsonl").write_text('{"text": "good", "label": "yes"}\n{"text": "bad", "label": "no"}\n')
    (tmp_path / "in.jsonl").write_text('{"sentence": "good"}\n')
    config = {
        "dataset_reader": {"type": "text_classification_json", "tokenizer": "whitespace"},
        "train_data_path": str(tmp_path / "data.jsonl"),
        "model": {
            "type": "basic_classifier",
            "text_field_embedder": {"token_embedders": {"tokens": {"embedding_dim": 4}}},
            "seq2vec_encoder": {"type": "boe", "embedding_dim": 4},
        },
        "data_loader": {"batch_size": 2},
        "trainer": {"optimizer": {"type": "adam", "lr": 0.5}, "num_epochs": 5},
    }
    (tmp_path / "config.json").write_text(json.dumps(config))
    allennlp("train", tmp_path / "config.json", "-s", tmp_path / "run")
    assert (
        '"label": "yes"' in allennlp("predict", tmp_path / "run/model.tar.gz", tmp_path / "in.jsonl").output
    )
