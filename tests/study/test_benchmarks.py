import json
import pkgutil
import sys

import pytest

import benchmarks
from benchmarks import gpu
from tests.helpers import FIXTURES, ROOT

NEEDS_A_PEER = "benchmarks.speed.ctranslate2_peer"


def test_each_benchmark_imports():
    names = {each.name for each in pkgutil.walk_packages(benchmarks.__path__, "benchmarks.")} - {NEEDS_A_PEER}
    assert {pkgutil.resolve_name(name).__name__ for name in names} == names


def test_the_gpu_report_is_made_once_and_goes_on_from_its_files(encoders, archive, tmp_path, monkeypatch):
    race, reports = str(FIXTURES / "race"), []
    tiny = {"model.embedder.model_name": encoders["bert"], "train_data_path": race}
    tiny |= {"data_loader.batch_size": 2, "trainer.num_epochs": 1}
    flags = {
        "folder": tmp_path,
        "dev": race,
        "ready": archive,
        "device": "cpu",
        "overrides": json.dumps(tiny),
    }
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr(sys, "argv", ["gpu", *(f"--{name}={value}" for name, value in flags.items())])
    for _ in range(2):
        gpu.main()
        reports.append((tmp_path / "report.md").read_text().splitlines())
        monkeypatch.setattr("dcmn_plugin.study.runs._train_and_mark", pytest.fail)
    assert sum(line.endswith("| passed |") for line in reports[0]) == 6
    assert reports[0][-1] == reports[1][-1] and len(list(tmp_path.glob("runs/*.json"))) == 2
