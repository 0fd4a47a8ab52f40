import errno
import json
import random
import shutil
from pathlib import Path

import pytest
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.models.archival import load_archive
from allennlp.training import Checkpointer
from torch.testing import assert_close

from benchmarks.papers.generated_cloze import write_questions
from dcmn_plugin._host.run_files import WHOLE_WEIGHTS, save_whole
from tests.helpers import ROOT
from tests.killed_runs import Killed, best_weights, train
from tests.tiny_language_models import save_t5

SETTINGS = {
    "model.embedder.dropout": 0.2,
    "data_loader.batch_size": 2,
    "data_loader.split_passages": True,
    "trainer.num_epochs": 3,
    "trainer.checkpointer.save_every_num_batches": 1,
}


@pytest.mark.parametrize(
    "settings",
    [SETTINGS, SETTINGS | {"trainer.patience": 1, "trainer.validation_metric": "+questions"}],
    ids=["to the end", "out of patience"],
)
def test_a_recovered_run_ends_with_the_weights_of_an_unbroken_one(tmp_path, settings):
    steps = train(tmp_path / "unbroken", settings)
    epochs = sorted(path.name for path in tmp_path.glob("unbroken/metrics_epoch*"))
    for moment in {steps, steps - 1, *random.Random(0).sample(range(1, steps), 4)}:
        folder = tmp_path / str(moment)
        with pytest.raises(Killed):
            train(folder, settings, die_at=moment)
        train(folder, settings)
        assert_close(best_weights(folder), best_weights(tmp_path / "unbroken"), atol=0, rtol=0)
        assert sorted(path.name for path in folder.glob("metrics_epoch*")) == epochs


def test_a_run_with_an_epoch_zero_recovers_and_keeps_its_schedule(language_models, tmp_path):
    embedder = {"model_name": language_models["t5"], "layout": "prompt", "frozen": True, "readout": True}
    schedule = {"type": "exponential", "gamma": 0.5}
    settings = {"model.embedder": embedder, "trainer.learning_rate_scheduler": schedule}
    settings |= {"trainer.validation_metric": "-loss", "trainer.checkpointer.save_every_num_batches": 1}
    steps = train(tmp_path / "unbroken", settings)
    (state,) = tmp_path.glob("unbroken/training_state_e3_b0.th")
    assert torch.load(state)["optimizer"]["param_groups"][-1]["lr"] == pytest.approx(1e-3 * 0.5**2)
    assert best_weights(tmp_path / "unbroken")["scorer.weight"].any()
    for moment in (5, steps // 2):
        with pytest.raises(Killed):
            train(tmp_path / str(moment), settings, die_at=moment)
        train(tmp_path / str(moment), settings)
        assert_close(
            best_weights(tmp_path / str(moment)), best_weights(tmp_path / "unbroken"), atol=0, rtol=0
        )


def test_adapters_recover_from_checkpoints_that_hold_only_what_trains(language_models, tmp_path):
    base = shutil.copytree(language_models["t5"], tmp_path / "base")
    embedder = {
        "model_name": str(base),
        "layout": "prompt",
        "readout": True,
        "low_precision": True,
        "lora": {},
    }
    settings = {"model.embedder": embedder, "data_loader.batch_size": 2, "trainer.num_epochs": 1}
    settings |= {"trainer.validation_metric": "-loss", "trainer.checkpointer.save_every_num_batches": 1}
    steps = train(unbroken := tmp_path / "unbroken", settings)
    kept = [name for name in best_weights(unbroken) if name.startswith("embedder.")]
    assert kept and all(".lora_" in name for name in kept) and not (unbroken / WHOLE_WEIGHTS).exists()

    with pytest.raises(Killed):
        train(stopped := tmp_path / "stopped", settings, die_at=steps // 3)
    assert load_archive(stopped).model.starts_trained  # with no archive yet, from the published weights
    shutil.copytree(stopped, tmp_path / "other base")
    train(stopped, settings)
    last = "model_state_e2_b0.th"
    assert_close(torch.load(stopped / last), torch.load(unbroken / last), atol=0, rtol=0)

    save_t5(base, initializer_factor=0.7)
    with pytest.raises(ConfigurationError, match="not those that training began with"):
        train(tmp_path / "other base", settings)
    shutil.rmtree(base)
    whole = load_archive(unbroken / "model.tar.gz").model.state_dict()
    assert_close(load_archive(unbroken).model.state_dict(), whole, atol=0, rtol=0)
    latest = load_archive(unbroken / "model.tar.gz", weights_file=str(unbroken / last)).model.state_dict()
    assert latest[kept[-1]].equal(torch.load(unbroken / last)[kept[-1]])


def test_recovered_trees_are_grown_from_every_question(tmp_path):
    write_questions(tmp_path / "train.txt", 96, seed=1)
    config = ROOT / "training_configs/cloze/entity_ranker.jsonnet"
    settings = {
        "train_data_path": str(tmp_path / "train.txt"),
        "validation_data_path": None,
        "model.features.dependency": False,
        "model.ranker": {"type": "lambdamart", "trees": 3},
        "trainer.num_epochs": 1,
        "trainer.checkpointer.save_every_num_batches": 1,
    }
    steps = train(tmp_path / "unbroken", settings, config)
    for moment in (steps // 3, steps - 6):  # within the epoch, and after its last batch
        with pytest.raises(Killed):
            train(tmp_path / str(moment), settings, config, die_at=moment)
        train(tmp_path / str(moment), settings, config)
        assert_close(best_weights(tmp_path / str(moment)), best_weights(tmp_path / "unbroken"))


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_leaves_the_last_good_file(tmp_path):
    path = tmp_path / "best.th"
    save_whole({"weight": torch.ones(2)}, str(path))
    (tmp_path / "best.th.partial").symlink_to("/dev/full")
    with pytest.raises(OSError, match=r"best\.th") as failure:
        save_whole({"weight": torch.zeros(100_000)}, str(path))
    assert failure.value.errno == errno.ENOSPC
    assert torch.load(path)["weight"].tolist() == [1, 1]
    assert list(tmp_path.iterdir()) == [path]


def test_removing_batch_10_keeps_batch_100(tmp_path):
    for batch in (10, 100):
        (tmp_path / f"model_state_e0_b{batch}.th").touch()
    Checkpointer.by_name("default")(tmp_path)._remove_checkpoint(0, 10)
    assert [path.name for path in tmp_path.iterdir()] == ["model_state_e0_b100.th"]


@pytest.mark.parametrize("embedder", [{}, {"frozen": True, "mark_overlap": False}])
def test_mixed_precision_runs_on_a_cpu_and_averages_accumulated_batches(tmp_path, embedder):
    settings = {f"model.embedder.{key}": value for key, value in embedder.items()} | {
        "data_loader.batch_size": 2,
        "trainer.num_gradient_accumulation_steps": 8,
        "trainer.optimizer": {"type": "sgd", "lr": 0.1},
        "trainer.learning_rate_scheduler": None,
        "trainer.grad_norm": False,
        "trainer.num_epochs": 1,
    }
    runs = {"start": {"trainer.optimizer": {"type": "sgd", "lr": 0}}, "full": {}}
    runs["mixed"] = {"trainer.use_amp": True}
    for name, changes in runs.items():
        train(tmp_path / name, settings | changes)
    start, full, mixed = (best_weights(tmp_path / name)["linear_head.scorer.weight"] for name in runs)
    assert 0 < (mixed - full).norm() < 0.2 * (full - start).norm()


@pytest.mark.parametrize("held_out", [{}, {"type": "hold_out", "held_out_questions": 8}])
def test_a_run_is_not_recovered_over_changed_data(tmp_path, held_out):
    lines = list(map(json.loads, (ROOT / "fixtures/sample/train.jsonl").read_text().splitlines()[:6]))
    data = tmp_path / "data.jsonl"
    data.write_text("\n".join(map(json.dumps, lines)))
    settings = dict.fromkeys(["train_data_path", "validation_data_path"], str(data)) | held_out
    train(tmp_path / "run", settings)
    before = {
        file: file.read_bytes() for name in ("*.th", "*.jsonl") for file in tmp_path.glob(f"run/{name}")
    }
    data.write_text("\n".join(json.dumps(line | {"passage": line["passage"] + " Or not."}) for line in lines))
    with pytest.raises(ConfigurationError, match="data has changed"):
        train(tmp_path / "run", settings)
    assert before == {file: file.read_bytes() for file in before}
    data.write_text("\n\n".join(map(json.dumps, lines)))
    train(tmp_path / "run", settings)
