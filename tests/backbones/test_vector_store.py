from dataclasses import replace

import pytest
import torch
from allennlp.commands.train import train_model_from_file

from dcmn_plugin.backbones.encoders import Encoder
from tests.full_disk import full_disk
from tests.helpers import TINY_CONFIG, build_model, fixture_passages, probabilities
from tests.tiny_encoders import save_encoder

QUESTION_COUNT = 5


@pytest.fixture
def rows_read(monkeypatch):
    rows, forward = [], Encoder.forward

    def counting_forward(encoder, vectors, arrangement, start, stop):
        rows.extend([] if start else vectors)
        return forward(encoder, vectors, arrangement, start, stop)

    monkeypatch.setattr(Encoder, "forward", counting_forward)
    return rows


@pytest.fixture
def store(monkeypatch, tmp_path):
    monkeypatch.setenv("DCMN_VECTOR_STORE", str(tmp_path / "store"))
    return tmp_path / "store"


def frozen(model_name, layout="prompt", **settings):
    return build_model(model_name, layout, {"frozen": True, **settings})


@pytest.mark.parametrize("settings", [{"frozen": True, "mark_overlap": False}, {"train_top_layers": 1}])
def test_frozen_layers_read_each_question_once_in_training(tmp_path, rows_read, settings):
    embedder = {"layout": "prompt", **settings}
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
    name, passages = save_encoder(tmp_path / "bert"), fixture_passages()[:1]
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
    assert reads_again(frozen(name, train_top_layers=1), passages)
    marked = frozen(name, train_top_layers=1, mark_overlap=True)
    assert reads_again(marked, passages)
    with torch.no_grad():
        marked.embedder.overlap.closeness.weight.mul_(2)
        assert reads_again(marked, passages)
        model.embedder.encoder.word_embeddings.weight.mul_(2)
    assert reads_again(model, passages)
    assert reads_again(frozen(save_encoder(tmp_path / "bert", seed=1)), passages)


def test_a_damaged_file_is_encoded_again(encoders, store):
    expected = probabilities(frozen(encoders["bert"]), fixture_passages())
    for path in store.rglob("*.safetensors"):
        path.write_bytes(path.read_bytes()[:200])
    assert probabilities(frozen(encoders["bert"]), fixture_passages()) == expected


def test_a_flipped_bit_or_a_store_that_cannot_be_written_changes_no_result(encoders, store, rows_read):
    expected = probabilities(frozen(encoders["bert"]), fixture_passages())
    for path in store.rglob("*.safetensors"):
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 1
        path.write_bytes(content)
    with full_disk(500):
        assert probabilities(frozen(encoders["bert"]), fixture_passages()) == expected
    assert len(rows_read) == 2 * QUESTION_COUNT
    assert len(list(store.glob("*/*"))) == QUESTION_COUNT
