import json
import shutil

import pytest
from allennlp.commands.train import train_model_from_file
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from allennlp.models import Model, load_archive
from torch.testing import assert_close

from tests.helpers import QUESTIONS, TINY_CONFIG, fixture_passages, probabilities


def started(archive, **changes):
    overrides = {f"model.{key}": value for key, value in {"start_from": str(archive), **changes}.items()}
    return Model.from_params(Params.from_file(TINY_CONFIG, overrides)["model"], vocab=Vocabulary()).eval()


@pytest.mark.parametrize("changes", [{}, {"embedder.train_top_layers": 1}])
def test_training_begins_with_the_archives_answers(archive, trained_run, changes):
    expected = probabilities(load_archive(archive).model, fixture_passages())
    for source in (archive, trained_run):
        assert probabilities(started(source, **changes), fixture_passages()) == pytest.approx(
            expected, abs=1e-6
        )


def test_a_part_that_differs_starts_afresh_and_is_named(archive, caplog):
    model = started(archive, **{"sentence_selector.type": "bilinear", "option_interaction": None})
    assert_close(model.scorer.weight, load_archive(archive).model.scorer.weight)
    assert "fit sentence_selector, which start afresh" in caplog.text
    assert "weights for option_interaction that this model does not use" in caplog.text


def test_the_new_archive_does_not_need_the_old(archive, tmp_path):
    old = shutil.copy(archive, tmp_path / "old.tar.gz")
    overrides = {"model.start_from": str(old), "model.embedder.train_top_layers": 1}
    train_model_from_file(TINY_CONFIG, str(tmp_path / "run"), overrides)
    old.unlink()
    model = load_archive(tmp_path / "run/model.tar.gz").model
    model(fixture_passages())
    metrics = json.loads((tmp_path / "run/metrics.json").read_text())
    assert model.get_metrics()["accuracy"] == metrics["best_validation_accuracy"]


def test_an_archive_that_cannot_serve_is_refused(archive, encoders, tmp_path):
    with pytest.raises(ConfigurationError, match="has another encoder"):
        started(archive, **{"embedder.model_name": encoders["t5"]})
    with pytest.raises(ConfigurationError, match=r"no trained model at .*Train that one first"):
        started(tmp_path / "runs/cpu/race/model.tar.gz")
    with pytest.raises(ConfigurationError, match=r"is not a whole model\.tar\.gz"):
        started(QUESTIONS)
    with pytest.raises(ConfigurationError, match="fast was never trained"):
        started("fast")
