"""Models that answer with no training, in every command and from Python."""

import json
import logging
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from allennlp.predictors import Predictor

import dcmn_plugin
from dcmn_plugin.data import Passage, Question
from dcmn_plugin.web.app import create_app
from tests.helpers import QUESTIONS, ROOT, about, answers, fixture_passages, one_by_one, probabilities
from tests.tiny_language_models import save_t5

DATA = {"train_data_path": str(QUESTIONS), "validation_data_path": str(QUESTIONS)}


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    """Folders of these names stand in for the downloads."""
    folder = tmp_path_factory.mktemp("downloads")
    for size, layers in ("base", 7), ("large", 15):
        save_t5(folder / f"google/flan-t5-{size}", num_layers=layers, d_model=16, d_ff=16, d_kv=8)
    return folder


@pytest.fixture(autouse=True)
def project(downloads, tmp_path, monkeypatch):
    (tmp_path / "google").symlink_to(downloads / "google")
    monkeypatch.chdir(tmp_path)


def predicted(allennlp, model):
    logging.getLogger().handlers.clear()  # training logs to standard output
    lines = map(json.loads, allennlp("predict", model, QUESTIONS).output.splitlines())
    return [each for line in lines for answer in line["answers"] for each in answer["probabilities"]]


def test_the_commands_and_the_python_calls_agree(allennlp, capsys):
    model, rows = dcmn_plugin.load("fast"), [json.loads(line) for line in QUESTIONS.read_text().splitlines()]
    metrics, findings = model.evaluate(QUESTIONS), model.audit(QUESTIONS)
    first = model.predict(rows[0]["passage"], rows[0]["question"], rows[0]["options"])
    assert capsys.readouterr() == ("", "")
    assert isinstance(model, Predictor)
    assert (
        model.evaluate(rows) == metrics == about(json.loads(allennlp("evaluate", "fast", QUESTIONS).output))
    )
    assert first["probabilities"] == pytest.approx(predicted(allennlp, "fast")[:3], abs=1e-5)
    assert allennlp("audit", "fast", QUESTIONS, "-s", "audit", "--compare", "accurate").error is None
    written = [json.loads(line) for line in Path("audit/questions.jsonl").read_text().splitlines()]
    assert [{**each, "compared": None} for each in findings] == [
        {**each, "compared": None} for each in written
    ]
    assert create_app(model).test_client().post("/predict", json=rows[0]).json["answers"] == [first]


def test_a_ready_model_ignores_option_order_and_the_batch_and_reads_a_long_passage():
    model, alone = dcmn_plugin.load("fast")._model, []
    for passage in one_by_one(fixture_passages()):
        turned = replace(passage.questions[0], options=passage.questions[0].options[::-1])
        alone += probabilities(model, [replace(passage, questions=(turned,))])[::-1]
    assert probabilities(model, fixture_passages()) == pytest.approx(alone, abs=1e-5)
    long = Passage("The cat is red. " * 420, (Question("Which", ("red", "blue")),))
    (answer,) = answers(model, [long])
    assert (answer["evidence"][0]["text"], answer["truncated"]) == ("The cat is red.", False)


def test_a_changed_copy_serves_by_its_path_and_a_folder_wins_over_a_name(allennlp, trained_run):
    allennlp("init", ".")
    shipped = predicted(allennlp, "fast")
    copy = Path("training_configs/ready/fast.jsonnet")
    assert predicted(allennlp, copy) == shipped
    copy.write_text(copy.read_text().replace("temperature=", "temperature=1e6 + "))
    assert predicted(allennlp, copy)[:3] == pytest.approx([1 / 3] * 3, abs=1e-4)
    assert "must be trained first" in allennlp("predict", "training_configs/table.jsonnet", QUESTIONS).error
    shutil.copytree(trained_run, "fast")
    assert predicted(allennlp, "fast") == predicted(allennlp, trained_run)


def test_ready_models_export_and_combine(allennlp):
    fast, accurate = predicted(allennlp, "fast"), predicted(allennlp, "accurate")
    assert allennlp("ensemble", "fast", "accurate", "-s", "both").error is None
    mean = [(first + second) / 2 for first, second in zip(fast, accurate, strict=True)]
    assert predicted(allennlp, "both/model.tar.gz") == pytest.approx(mean, abs=1e-5)
    assert allennlp("export", "fast", "-s", "export").error is None
    Path("google").unlink()
    assert predicted(allennlp, "export") == pytest.approx(fast, abs=0.03)


@pytest.mark.parametrize("kind", ["t5", "chat"])
def test_training_that_only_harms_ends_at_the_ready_model(allennlp, language_models, kind):
    shutil.copytree(language_models[kind], "own")
    ready = dcmn_plugin.load("own")
    Path("own.jsonnet").write_text(
        f"(import '{ROOT}/training_configs/lib/dcmn.libsonnet')"
        f".over((import '{ROOT}/training_configs/lib/ready.libsonnet').published('own', '{kind}')) + {DATA}"
    )
    # Trained on wrong keys, and validated on the ready model's own answers.
    choices = iter(ready.answer_all(fixture_passages()))
    keyed = [(each, next(choices)["index"]) for each in one_by_one(fixture_passages())]
    for name, shift in ("train", 1), ("validation", 0):
        lines = [each.to_json() for each, _ in keyed]
        for line, (_, key) in zip(lines, keyed, strict=True):
            line["questions"][0]["answer"] = (key + shift) % len(line["questions"][0]["options"])
        Path(f"{name}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    settings = {f"{name}_data_path": f"{name}.jsonl" for name in ("train", "validation")}
    settings |= {"trainer.optimizer.lr": 0.05, "trainer.callbacks": [], "data_loader.batch_size": 1}
    settings["trainer.validation_metric"] = (
        "+accuracy"  # a surer model may have a lower loss on its own answers
    )
    assert allennlp("train", "own.jsonnet", "-s", "run", "-o", settings).error is None

    metrics = json.loads(Path("run/metrics.json").read_text())
    assert (metrics["epoch"], metrics["best_epoch"], metrics["best_validation_accuracy"]) == (3, 0, 1)
    assert metrics["validation_accuracy"] < 1
    expected = predicted(allennlp, "own")
    shutil.rmtree("own")
    assert predicted(allennlp, "run/model.tar.gz") == pytest.approx(expected, abs=1e-5)
