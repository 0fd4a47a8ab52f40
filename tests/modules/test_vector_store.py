from dataclasses import replace

import pytest
import torch
from allennlp.commands.train import train_model_from_file

from dcmn_plugin.modules.encoders import BertEncoder
from tests.helpers import TINY_CONFIG, build_model, fixture_passages, probabilities, save_bert

QUESTION_COUNT = 5


@pytest.fixture
def rows_read(monkeypatch):
    rows, forward = [], BertEncoder.forward

    def counting_forward(encoder, embedded, *arguments):
        rows.extend(embedded)
        return forward(encoder, embedded, *arguments)

    monkeypatch.setattr(BertEncoder, "forward", counting_forward)
    return rows


@pytest.fixture
def store(monkeypatch, tmp_path):
    monkeypatch.setenv("DCMN_VECTOR_STORE", str(tmp_path / "store"))
    return tmp_path / "store"


def frozen(model_name, layout="prompt", **settings):
    return build_model(model_name, layout, {"frozen": True, **settings})


def test_training_reads_each_question_once(tmp_path, rows_read):
    embedder = {"layout": "prompt", "frozen": True, "mark_overlap": False}
    overrides = {f"model.embedder.{key}": value for key, value in embedder.items()}
    train_model_from_file(TINY_CONFIG, str(tmp_path), overrides | {"trainer.num_epochs": 3})
    assert len(rows_read) == QUESTION_COUNT


def test_a_lasting_store_serves_another_model_and_changes_no_result(encoders, store, rows_read, monkeypatch):
    written = probabilities(frozen(encoders["bert"]), fixture_passages())
    recalled = probabilities(frozen(encoders["bert"]), fixture_passages())
    assert len(rows_read) == QUESTION_COUNT
    monkeypatch.delenv("DCMN_VECTOR_STORE")
    assert written == recalled == probabilities(frozen(encoders["bert"]), fixture_passages())


def test_vectors_never_outlive_a_change(tmp_path, store, rows_read):
    name, passages = save_bert(tmp_path / "bert"), fixture_passages()[:1]
    model = frozen(name)

    def reads_again(model, passages):
        rows_read.clear()
        probabilities(model, passages)
        return bool(rows_read)

    assert reads_again(model, passages)
    assert not reads_again(model, passages)
    assert reads_again(model, [replace(passages[0], text=passages[0].text.replace("weak", "warm"))])
    assert reads_again(frozen(name, "per_option"), passages)
    assert reads_again(frozen(name, max_length=100), passages)
    with torch.no_grad():
        model.embedder.encoder.word_embeddings.weight.mul_(2)
    assert reads_again(model, passages)
    assert reads_again(frozen(save_bert(tmp_path / "bert", seed=1)), passages)


def test_a_damaged_file_is_encoded_again(encoders, store):
    expected = probabilities(frozen(encoders["bert"]), fixture_passages())
    for path in store.rglob("*.safetensors"):
        path.write_bytes(path.read_bytes()[:200])
    assert probabilities(frozen(encoders["bert"]), fixture_passages()) == expected
