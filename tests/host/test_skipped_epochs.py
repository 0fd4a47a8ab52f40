import json

import pytest
import torch
from torch.testing import assert_close

from tests.helpers import set_epoch_scores
from tests.killed_runs import Killed, best_weights, train


def every_other_epoch(monkeypatch, scores):
    """Settings under which the even epochs are validated, and get these scores."""
    set_epoch_scores(monkeypatch, scores)
    skipping = {"type": "should_validate_callback", "validation_interval": 2}
    return {
        "trainer.num_epochs": 6,
        "trainer.validation_metric": "+score",
        "trainer.callbacks": ["calibrate", skipping, "gain", "learning_curve"],
        "trainer.checkpointer.keep_most_recent_by_count": 6,
    }


@pytest.mark.parametrize("best", [0, 2, 4])
def test_the_best_validated_epoch_is_the_one_kept(tmp_path, monkeypatch, best):
    settings = every_other_epoch(monkeypatch, {epoch: -abs(epoch - best) for epoch in (0, 2, 4)})
    train(run := tmp_path / "run", settings)
    assert_close(best_weights(run), torch.load(run / f"model_state_e{best + 1}_b0.th"), atol=0, rtol=0)
    for name in "gain.json", "metrics.json":
        assert json.loads((run / name).read_text())["best_epoch"] == best
    assert len(json.loads((run / "curves.json").read_text())["validation_accuracy"]) == 3


def test_a_recovered_run_skips_the_same_epochs(tmp_path, monkeypatch):
    settings = every_other_epoch(monkeypatch, {0: 0, 2: 1, 4: 0})
    steps = train(tmp_path / "unbroken", settings)
    for moment in (steps // 4, steps // 2, 2 * steps // 3):
        with pytest.raises(Killed):
            train(run := tmp_path / str(moment), settings, die_at=moment)
        train(run, settings)
        assert_close(best_weights(run), best_weights(tmp_path / "unbroken"), atol=0, rtol=0)


def test_the_untrained_model_competes_though_validation_starts_later(language_models, tmp_path, monkeypatch):
    settings = every_other_epoch(monkeypatch, {0: 1, 2: 0}) | {"trainer.num_epochs": 2}
    settings["trainer.callbacks"][1]["validation_start"] = 2
    embedder = {"model_name": language_models["t5"], "layout": "prompt", "frozen": True, "readout": True}
    train(run := tmp_path / "run", settings | {"model.embedder": embedder})
    assert json.loads((run / "gain.json").read_text())["best_epoch"] == 0
    assert not best_weights(run)["scorer.weight"].any()
