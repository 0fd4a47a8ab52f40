import json
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from allennlp.common import Params

from benchmarks.papers import study
from dcmn_plugin.study import runs
from tests.helpers import FIXTURES, QUESTIONS, ROOT


@pytest.fixture
def run_study(monkeypatch, capsys):
    def call(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["study", *map(str, arguments)])
        study.main()
        return capsys.readouterr().out

    return call


def test_the_study_goes_on_from_its_files_alone(run_study, encoders, tmp_path, monkeypatch):
    monkeypatch.setattr(study, "RATES", [(1e-9, 1e-9), (1e-3, 1e-2)])
    monkeypatch.setattr(study, "TRIAL_SHARE", 1)  # a trial of one step learns nothing
    monkeypatch.setattr(study, "ROWS", {name: (own, min(2, n)) for name, (own, n) in study.ROWS.items()})
    trained, train = [], runs._train_and_mark
    monkeypatch.setattr(runs, "_train_and_mark", lambda *given: trained.append(given[0]) or train(*given))
    tiny = dict.fromkeys(
        ["train_data_path", "validation_data_path"], str(FIXTURES / "sample/train.jsonl")
    ) | {
        "dataset_reader": {"type": "multiple_choice"},
        "max_train_questions": 12,
        "model.embedder.model_name": encoders["bert"],
        "model.hidden_size": 8,
        "data_loader.batch_size": 4,
        "trainer.num_gradient_accumulation_steps": 1,
        "trainer.learning_rate_scheduler.warmup_steps": 0,
    }
    command = ["-o", json.dumps(tiny), "--data", QUESTIONS, "--folder"]
    assert "| DCMN+ as shipped | 1 of 2 |" in run_study(*command, tmp_path / "here", "--most-runs", 7)
    assert len(trained) == 7

    shutil.copytree(tmp_path / "here/runs", tmp_path / "there/runs")
    report = run_study(*command, tmp_path / "there")
    assert "not run" not in report and report.count("| 2 of 2 |") == 3
    assert len(trained) == len(list((tmp_path / "there/runs").iterdir())) == 4 + 4 + 4 + 3 + 2 + 2
    assert run_study(*command, tmp_path / "there", "--data", "nowhere", "--most-runs", 0) == report

    finished = list(map(runs.Run.read, (tmp_path / "there/runs").iterdir()))
    for kind in ("dcmn", "plain_multiple_choice"):
        own = [run for run in finished if run.config["model"]["type"] == kind]
        trials = (run for run in own if run.config["random_seed"] == 0)
        best, other = sorted(trials, key=lambda run: run.validation_loss)
        assert best.validation_loss < other.validation_loss
        optimizers = [run.config["trainer"]["optimizer"] for run in own if run.config["random_seed"]]
        assert optimizers == [best.config["trainer"]["optimizer"]] * (8 if kind == "dcmn" else 5)


def test_two_copies_of_the_study_share_its_runs(tmp_path, monkeypatch):
    trained, together = [], threading.Barrier(2, timeout=30)

    def pretend(config, *_):
        trained.append(json.dumps(config, sort_keys=True))
        if len(trained) <= 2:
            together.wait()  # fails unless the second copy passes over the first one's run
        return runs.Run(config, "", "10", [0, 1], {"training_loss": [(1, 9.0), (2, 9.0), (3, 0.5)]}, 1.0)

    monkeypatch.setattr(runs, "_train_and_mark", pretend)
    monkeypatch.setattr(study, "SECONDS_BETWEEN_LOOKS", 0.01)
    base = Params.from_file(ROOT / "training_configs/cpu/race_fast.jsonnet").as_dict(quiet=True)
    base |= dict.fromkeys(["train_data_path", "validation_data_path"], str(FIXTURES / "race"))
    with ThreadPoolExecutor() as copies:
        reports = list(copies.map(lambda _: study.finish(base, tmp_path, QUESTIONS, None), range(2)))
    assert len(trained) == len(set(trained)) == 31
    assert reports[0] == reports[1] and reports[0].count("| +0.000 ") == len(study.ROWS)


def test_late_losses_are_paired_by_seed():
    def ending_at(*losses):
        curves = ({"training_loss": [(1, 9.0), (2, 5.0), (3, loss)]} for loss in losses)
        return [runs.Run({}, "", "", [], each, None) for each in curves]

    own, plain = ending_at(1.0, 2.0, 3.0), ending_at(1.1, 2.2, 3.3)
    assert study.late_difference(own, plain) == "-0.200 (-0.448 to +0.048)"  # 4.303 * 0.1 / sqrt(3)
    assert study.late_difference(own[:1], plain[:1]) == "-0.100"


def test_the_docs_show_the_runs_that_are_kept(run_study):
    rates, results = run_study("--most-runs", 0).split("\n\n")
    page = (ROOT / "docs/papers.md").read_text(encoding="utf-8")
    assert rates in page and results in page
