import json
import os
import shutil
from statistics import fmean

import pytest
from filelock import Timeout
from torch.multiprocessing import start_processes

from dcmn_plugin._host.trainer import RecoverableTrainer
from dcmn_plugin.backbones.encoders import Encoder
from dcmn_plugin.study import runs
from dcmn_plugin.study.variants import variants
from tests.helpers import CLOZE, QUESTIONS, ROOT, TINY_CONFIG, build_model, fixture_passages

FROZEN = {
    "model.embedder.frozen": True,
    "model.embedder.mark_overlap": False,
    "model.embedder.layout": "prompt",
}


def test_an_interrupted_study_resumes_and_reads_each_question_once(allennlp, tmp_path, monkeypatch):
    trained, rows = [], []
    train, encode = runs._train_and_mark, Encoder.forward

    def stopping_once(*arguments):
        trained.append(arguments[0])
        if len(trained) == 4:
            raise KeyboardInterrupt
        return train(*arguments)

    monkeypatch.setattr(runs, "_train_and_mark", stopping_once)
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


PLAIN = ["--seeds", 1, "--variants", "plain head"]


def kept_runs(folder):
    return {file.name: file.read_text() for file in folder.glob("runs/*")}


def test_a_run_that_was_stopped_goes_on_from_its_checkpoint(allennlp, tmp_path, monkeypatch):
    allennlp("ablate", TINY_CONFIG, "-s", tmp_path / "unbroken", *PLAIN)
    steps, step = [], RecoverableTrainer.batch_outputs

    def stopping_once(trainer, batch, for_training):
        steps.extend([trainer._epochs_completed] * for_training)
        if steps == [0, 0, 1]:
            raise KeyboardInterrupt
        return step(trainer, batch, for_training)

    monkeypatch.setattr(RecoverableTrainer, "batch_outputs", stopping_once)
    assert allennlp("ablate", TINY_CONFIG, "-s", tmp_path / "stopped", *PLAIN).error == 130
    allennlp("ablate", TINY_CONFIG, "-s", tmp_path / "stopped", *PLAIN)
    assert steps == [0, 0, 1, 1, 1, 0, 0, 1, 1]
    assert kept_runs(tmp_path / "stopped") == kept_runs(tmp_path / "unbroken")


def test_changed_training_data_is_trained_on_and_the_old_runs_stay(allennlp, tmp_path, caplog):
    shutil.copy(QUESTIONS, data := tmp_path / "train.jsonl")
    command = ["ablate", TINY_CONFIG, "-s", tmp_path, "-o", {"train_data_path": str(data)}, *PLAIN]
    allennlp(*command)
    before = kept_runs(tmp_path)
    data.write_text(QUESTIONS.read_text().splitlines()[0])
    allennlp(*command)
    assert "data has changed" in caplog.text
    assert len(kept_runs(tmp_path)) == 4 and before.items() < kept_runs(tmp_path).items()


def test_a_second_copy_takes_the_next_run_and_waits_only_at_the_end(allennlp, tmp_path, monkeypatch):
    asked, finish = [], runs.Runs.finish

    def first_is_taken(store, config, wait):
        asked.append((config["model"]["type"], wait))
        if len(asked) == 1:
            raise Timeout("lock")
        return finish(store, config, wait)

    monkeypatch.setattr(runs.Runs, "finish", first_is_taken)
    assert allennlp("ablate", TINY_CONFIG, "-s", tmp_path, *PLAIN).error is None
    assert asked == [("dcmn", False), ("plain_multiple_choice", False), ("dcmn", True)]


def test_several_workers_train_a_run_together(allennlp, tmp_path, monkeypatch):
    started = []

    def fork(*arguments, **options):  # forked workers need not import everything again
        started.append(options["nprocs"])
        return start_processes(*arguments, **options, start_method="fork")

    monkeypatch.setattr("torch.multiprocessing.spawn", fork)
    workers = {"distributed": {"cuda_devices": [-1, -1]}}
    assert allennlp("ablate", TINY_CONFIG, "-s", tmp_path, "-o", workers, *PLAIN).error is None
    curves = json.loads((tmp_path / "results.json").read_text())["reference"]["curves"]
    assert (started, curves[0]["training_loss"][-1][0]) == ([2, 2], 10)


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
    changed = [
        variant.applied_to({"model": model})["model"]
        for variant in variants(model)
        if variant.study != "parts"
    ]
    assert len({json.dumps(each) for each in changed}) == 8 + 1 + 5
    assert all(build_model(encoders["bert"], **each).matcher for each in changed)


OWN = {"slow, at $^$": {"trainer.optimizer.lr": 1e-9}, "_longer": {"trainer.num_epochs": 3}}


def test_own_variants_train_as_train_would_and_have_learning_curves(allennlp, tmp_path):
    (file := tmp_path / "mine.jsonnet").write_text(json.dumps(OWN))
    command = ["ablate", TINY_CONFIG, "-s", tmp_path / "study", "--seeds", 1, "--own-variants"]
    printed = allennlp(*command, file).output
    assert printed == allennlp(*command, OWN).output and printed.startswith("_longer: ")
    longer, slow = json.loads((tmp_path / "study/results.json").read_text())["variants"]
    assert (longer["overrides"], longer["model"]["type"]) == (OWN["_longer"], "dcmn")

    allennlp("train", TINY_CONFIG, "-s", tmp_path / "run", "-o", runs.seeded(OWN["_longer"], 1))
    epochs = [json.loads((tmp_path / f"run/metrics_epoch_{at}.json").read_text()) for at in range(3)]
    (curves,) = longer["curves"]
    assert curves["validation_accuracy"] == [
        [5 * (at + 1), epochs[at]["validation_accuracy"]] for at in range(3)
    ]
    assert longer["accuracy"] == epochs[-1]["best_validation_accuracy"]
    assert curves["training_loss"][-1][0] == 15
    first_epoch = fmean(loss for seen, loss in curves["training_loss"] if seen <= 5)
    assert first_epoch == pytest.approx(epochs[0]["training_loss"], abs=1e-3)
    assert slow["curves"][0]["training_loss"][-1][0] == 10
    assert (tmp_path / "study/report.html").read_text().count("data:image/svg+xml") == 2


def test_a_runs_file_is_small_and_holds_no_text_from_the_data(allennlp, tmp_path):
    allennlp("ablate", TINY_CONFIG, "-s", tmp_path, "--seeds", 1, "--variants", "plain head")
    texts = [file.read_text() for file in (tmp_path / "runs").iterdir()]
    assert len(texts) == 2 and max(map(len, texts)) < 3000
    for passage in fixture_passages():
        for part in [passage.text[:20], *(each.text for each in passage.questions if each.text)]:
            assert part not in "".join(texts)
    (damaged := next((tmp_path / "runs").iterdir())).write_text("{")
    error = allennlp("ablate", TINY_CONFIG, "-s", tmp_path, "--seeds", 1, "--variants", "plain head").error
    assert f"{damaged}: this is not a run's results" in error


@pytest.mark.parametrize(
    ("own", "cause"),
    [
        ("missing.jsonnet", "there is no file missing.jsonnet"),
        ("{a: ", "--own-variants: not valid jsonnet"),
        ("{'model.dropout': 0.1}", "give each variant a name and its overrides"),
        ("{a: {'modle.dropout': 0.1}}", "the variant 'a' does not fit the config"),
        ("{a: {'model.dropuot': 0.1}}", "the variant 'a': unknown key model.dropuot"),
        ("{a: {validation_data_path: 'fixtures/sample/validation.jsonl'}}", "scored on different questions"),
        ("{bilinear: {'model.dropout': 0.1}} ", "named 'bilinear' too"),
    ],
)
def test_a_faulty_variant_is_named(allennlp, tmp_path_factory, own, cause):
    shared = tmp_path_factory.getbasetemp() / "faulty_variants"  # so that the config itself trains once
    command = [
        "ablate",
        TINY_CONFIG,
        "-s",
        shared,
        "--seeds",
        1,
        "--studies",
        "scorer",
        "--own-variants",
        own,
    ]
    assert cause in allennlp(*command).error
