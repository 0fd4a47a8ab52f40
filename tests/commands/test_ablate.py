import json
import os

import pytest

from dcmn_plugin.analysis import ablation
from dcmn_plugin.analysis.variants import variants
from dcmn_plugin.backbones.encoders import Encoder
from tests.helpers import CLOZE, QUESTIONS, ROOT, TINY_CONFIG, build_model

FROZEN = {
    "model.embedder.frozen": True,
    "model.embedder.mark_overlap": False,
    "model.embedder.layout": "prompt",
}


def test_an_interrupted_study_resumes_and_reads_each_question_once(allennlp, tmp_path, monkeypatch):
    trained, rows = [], []
    train, encode = ablation._train_and_mark, Encoder.forward

    def stopping_once(*arguments):
        trained.append(arguments[0])
        if len(trained) == 4:
            raise KeyboardInterrupt
        return train(*arguments)

    monkeypatch.setattr(ablation, "_train_and_mark", stopping_once)
    monkeypatch.setattr(Encoder, "forward", lambda *given, **named: rows.append(1) or encode(*given, **named))
    command = ["ablate", TINY_CONFIG, "-s", tmp_path, "-o", FROZEN, "--seeds", 2, "--studies", "parts"]
    assert allennlp(*command, "--data", QUESTIONS).error == 130
    assert allennlp(*command, "--data", QUESTIONS).error is None
    assert (len(trained), len(rows)) == (5 * 2 + 1, 5)

    assert "DCMN_VECTOR_STORE" not in os.environ

    results = json.loads((tmp_path / "results.json").read_text())
    assert [each["name"] for each in results["variants"]] == [
        "no sentence_selector",
        "no option_interaction",
        "no matcher",
        "plain head",
    ]
    for each in results["variants"]:
        assert each["difference"] == pytest.approx(each["accuracy"] - results["reference"]["accuracy"])
    assert "data:image/svg+xml" in (tmp_path / "report.html").read_text()


def test_the_rankers_templates_are_removed_in_turn(allennlp, tmp_path):
    paths = dict.fromkeys(["train_data_path", "validation_data_path"], str(CLOZE))
    overrides = paths | {"model.features.dependency": False, "trainer.num_epochs": 1}
    config = ROOT / "training_configs/cloze/entity_ranker.jsonnet"
    assert "no ngram: " in allennlp("ablate", config, "-s", tmp_path, "-o", overrides, "--seeds", 1).output
    results = json.loads((tmp_path / "results.json").read_text())
    assert (len(results["variants"]), results["questions"]) == (7, 5)


def test_variants_are_chosen_by_name(allennlp, tmp_path):
    command = ["ablate", TINY_CONFIG, "-s", tmp_path, "--seeds", 1, "--variants", "no matcher"]
    assert "'K = 4' is not a variant; choose from 'no sentence_selector'" in allennlp(*command, "K = 4").error
    assert allennlp(*command).error is None
    results = json.loads((tmp_path / "results.json").read_text())
    assert [each["name"] for each in results["variants"]] == ["no matcher"]


def test_every_variant_builds_and_differs_from_the_others(encoders):
    model = {"type": "dcmn", "sentence_selector": "cosine", "matcher": {"type": "bidirectional"}}
    changed = [variant.model for variant in variants(model) if variant.study != "parts"]
    assert len({json.dumps(each) for each in changed}) == 8 + 1 + 5
    assert all(build_model(encoders["bert"], **each).matcher for each in changed)


def test_a_difference_is_paired_and_counts_the_seeds():
    reference = [[True, False] * 50] * 2
    assert ablation.compare(reference, reference)["difference_margin"] == 0
    result = ablation.compare([[True] * 100, [True, False] * 50], reference)
    assert (result["accuracy"], result["difference"]) == (0.75, 0.25)
    assert result["difference_margin"] == pytest.approx(1.96 * (0.25**2 / 100 + 0.125 / 2) ** 0.5)
