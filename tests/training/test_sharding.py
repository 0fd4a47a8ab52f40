import json

import pytest
import torch
from allennlp.commands.train import train_model_from_file
from allennlp.models import load_archive
from torch.multiprocessing import ProcessRaisedException

from dcmn_plugin.backbones.adapters import is_adapter
from dcmn_plugin.data.readers import MultipleChoiceReader
from dcmn_plugin.training.sharding import Shards
from tests.helpers import TINY_CONFIG

SHARDED = {"type": "sharded"}


@pytest.fixture
def train(tmp_path, forked_workers):
    """One worker gets many more questions and a long passage, and in validation the last gets none."""
    asked = [{"question": "Which", "options": ["red", "blue"], "answer": n % 2} for n in range(3)]
    lines = [{"passage": f"It is {n}.", "questions": asked[: 1 if n else 3]} for n in range(6)]
    lines[0]["passage"] *= 60
    for name, own in {"train": lines, "validation": lines[:1]}.items():
        (tmp_path / f"{name}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in own))

    def run(embedder, accelerator, workers=2, **more):
        overrides = {
            "distributed": {"cuda_devices": [-1] * workers, "ddp_accelerator": accelerator},
            "train_data_path": str(tmp_path / "train.jsonl"),
            "validation_data_path": str(tmp_path / "validation.jsonl"),
            "model.embedder": embedder,
            "data_loader.batch_size": workers,
            "trainer.num_epochs": 1,
            "trainer.num_gradient_accumulation_steps": 2,
            # Adam would magnify rounding in the smallest gradients.
            "trainer.optimizer": {"type": "sgd", "lr": 0.5},
            "trainer.learning_rate_scheduler": None,
        }
        train_model_from_file(TINY_CONFIG, folder := tmp_path / accelerator["type"], overrides | more)
        return folder

    return run


@pytest.fixture
def embedders(encoders, language_models):
    tuned = {"lora": {"rank": 2}, "max_length": 128}
    t5 = {"model_name": language_models["t5"], "layout": "prompt", "readout": True}
    return {
        "bert": tuned | {"model_name": encoders["bert"], "layout": "per_option", "bf16": True},
        "t5": tuned | t5 | {"gradient_checkpointing": True},
        "chat": tuned | {"type": "chat", "model_name": language_models["chat"], "max_length": 256},
    }


@pytest.mark.parametrize(("family", "workers"), [("bert", 2), ("t5", 3), ("chat", 2)])
def test_shares_alone_train_as_whole_matrices_do(train, embedders, monkeypatch, family, workers):
    def follow(shards, ddp, own=Shards.follow):
        assert all(
            share.untyped_storage().nbytes() == -(-whole.numel() // workers) * whole.element_size()
            for share, whole in zip(shards.own, shards.on_host, strict=True)
        )
        shards.on_host = [each.to("meta") for each in shards.on_host]  # so nothing can be read from these
        own(shards, ddp)

    monkeypatch.setattr(Shards, "follow", follow)
    folders = [train(embedders[family], each, workers) for each in ({"type": "torch"}, SHARDED)]
    whole, sharded = (torch.load(max(each.glob("model_state*"))) for each in folders)
    assert all(each.any() for name, each in sharded.items() if is_adapter(name))
    torch.testing.assert_close(sharded, whole, atol=1e-5, rtol=1e-4)


def test_a_sharded_run_recovers_scores_a_test_set_and_leaves_a_whole_archive(train, embedders, tmp_path):
    settings = {"test_data_path": str(data := tmp_path / "validation.jsonl"), "evaluate_on_test": True}
    folder = train(embedders["t5"], SHARDED, **settings)
    (archive := folder / "model.tar.gz").unlink()
    train_model_from_file(folder / "config.json", folder, recover=True)
    metrics = json.loads((folder / "metrics.json").read_text())
    with torch.no_grad():
        loss = load_archive(archive).model(list(MultipleChoiceReader().read_passages(data)))["loss"]
    assert metrics["test_loss"] == pytest.approx(float(loss), abs=1e-5)


def test_a_model_with_nothing_frozen_is_refused(train, embedders):
    with pytest.raises(ProcessRaisedException, match="only frozen weights are sharded"):
        train(embedders["bert"] | {"lora": None}, SHARDED)
