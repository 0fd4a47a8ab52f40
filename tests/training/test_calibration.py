import json

import pytest
import torch
from allennlp.models.archival import load_archive

from dcmn_plugin.models.answering import questions_of
from dcmn_plugin.training.callbacks import fit_temperature
from tests.helpers import answers, fixture_passages


def test_the_temperature_that_drew_the_keys_is_found():
    torch.manual_seed(0)
    logits = [4 * torch.randn(2 + number % 3) for number in range(2000)]
    marked = [(each, int(torch.multinomial((each / 2.5).softmax(dim=0), 1))) for each in logits]
    assert fit_temperature(marked) == pytest.approx(2.5, rel=0.1)


def test_a_few_right_answers_do_not_make_a_model_certain():
    assert 0.5 < fit_temperature([(torch.tensor([1.0, 0.0]), 0)] * 3) < 1


@torch.no_grad()
def test_the_archive_keeps_the_temperature_of_its_best_epoch(archive, trained_run):
    model, passages = load_archive(archive).model, fixture_passages()
    outputs = model(passages)
    rows = zip(outputs["logits"], questions_of(passages), strict=True)
    marked = [(logits[: len(question.options)], question.answer) for logits, (_, question) in rows]
    assert float(model.temperature) == fit_temperature(marked) != 1
    expected = (marked[0][0] / model.temperature).softmax(dim=0).tolist()
    assert answers(model, passages)[0]["probabilities"] == pytest.approx(expected, abs=1e-6)
    metrics = json.loads((trained_run / "metrics.json").read_text())
    losses = [-(logits / model.temperature).log_softmax(dim=0)[key] for logits, key in marked]
    assert metrics["best_validation_calibrated_loss"] == pytest.approx(
        float(sum(losses)) / len(marked), abs=1e-5
    )
    assert metrics["best_validation_questions"] == len(marked)
