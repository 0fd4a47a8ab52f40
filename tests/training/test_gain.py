import json

import pytest
import torch

from dcmn_plugin.study.gain import advice
from tests.helpers import TINY_CONFIG, easy_to_learn, set_epoch_scores


def test_training_ends_with_the_figures_that_evaluate_gives(allennlp, language_models, tmp_path):
    embedder = {
        "model_name": language_models["t5"],
        "layout": "prompt",
        "readout": True,
        "low_precision": True,
    }
    overrides = easy_to_learn(tmp_path) | {"model.embedder": embedder | {"lora": {}}}
    printed = allennlp("train", TINY_CONFIG, "-s", tmp_path / "run", "-o", overrides).output.splitlines()[-5:]
    gain = json.loads((tmp_path / "run/gain.json").read_text())
    for name, model in {"before": language_models["t5"], "after": tmp_path / "run"}.items():
        allennlp("evaluate", model, overrides["train_data_path"], "--output-file", tmp_path / name)
        metrics = json.loads((tmp_path / name).read_text())
        assert (gain[name]["mean"], gain["questions"]) == (metrics["accuracy"], metrics["questions"])
    assert gain["gain"]["mean"] == pytest.approx(gain["after"]["mean"] - gain["before"]["mean"])
    assert gain["gain"]["mean"] > 0
    assert printed[1].startswith(f"Before training: {100 * gain['before']['mean']:.1f} (")
    assert printed[4].endswith(f"Use {tmp_path / 'run/model.tar.gz'}.")


def test_a_model_that_cannot_answer_untrained_is_compared_with_nothing(trained_run):
    assert json.loads((trained_run / "gain.json").read_text()).keys() == {"questions", "best_epoch", "after"}


@pytest.mark.parametrize(
    ("epoch", "mean", "low", "said"),
    [
        (0, 0, -0.01, "holds the model as it began"),
        (1, -0.02, -0.1, "Keep to the model you had"),
        (1, 0.02, -0.1, "too few to be sure. Use NEW."),
        (2, 0.1, 0.05, "Training helped. Use NEW."),
    ],
)
def test_the_advice_follows_the_interval(epoch, mean, low, said):
    assert said in advice({"best_epoch": epoch, "gain": {"mean": mean, "low": low}}, "NEW")


@pytest.mark.parametrize(
    ("enough", "metric", "kept"), [(0, [1, 3, 4, 2], 2), (50, [1, 3, 4, 2], 3), (50, [2, 3, 4, 1], 0)]
)
def test_few_questions_choose_only_between_epoch_zero_and_the_last(
    allennlp, language_models, tmp_path, monkeypatch, enough, metric, kept
):
    set_epoch_scores(monkeypatch, metric)
    monkeypatch.setattr("dcmn_plugin.training.choice_of_epoch.ENOUGH_TO_CHOOSE", enough)
    embedder = {"model_name": language_models["t5"], "layout": "prompt", "frozen": True, "readout": True}
    trainer = {
        "num_epochs": 3,
        "validation_metric": "+score",
        "checkpointer.keep_most_recent_by_count": 4,
    }
    trainer["callbacks"] = ["calibrate", "gain", "last_epoch_if_few"]
    overrides = {"model.embedder": embedder} | {f"trainer.{key}": each for key, each in trainer.items()}
    assert not allennlp("train", TINY_CONFIG, "-s", tmp_path, "-o", overrides).error
    for name in "gain.json", "metrics.json":
        assert json.loads((tmp_path / name).read_text())["best_epoch"] == kept
    best, epoch = (torch.load(tmp_path / name) for name in ("best.th", f"model_state_e{kept + 1}_b0.th"))
    assert best["scorer.weight"].equal(epoch["scorer.weight"])
