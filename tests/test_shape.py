"""The package keeps the shape that docs/development.md draws."""

import ast
import os
import subprocess
import sys

import pytest
from allennlp.commands.train import train_model_from_file
from allennlp.common import Params
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.predictors import Predictor

from tests.helpers import ROOT, TINY_CONFIG, fixture_passages

TOP_DOWN = [
    "commands",
    "web",
    "api",
    "study",
    "audit",
    "pages",
    "answering",
    "training",
    "models",
    "encoding",
]
TOP_DOWN += ["backbones", "modules", "data", "_host", "storage"]


def packages_imported_by(package):
    files = [*ROOT.glob(f"dcmn_plugin/{package}/**/*.py"), *ROOT.glob(f"dcmn_plugin/{package}.py")]
    trees = [ast.parse(path.read_text()) for path in files if "_upstream" not in path.parts]
    modules = [node.module for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    return {module.split(".")[1] for module in modules if module.startswith("dcmn_plugin.")}


@pytest.mark.parametrize("package", TOP_DOWN)
def test_imports_run_down(package):
    assert packages_imported_by(package) <= set(TOP_DOWN[TOP_DOWN.index(package) :])


def test_the_equations_need_nothing_else_of_ours():
    assert packages_imported_by("modules") == {"modules"}


def test_any_module_imports_first_and_sets_no_variable_of_ours():
    program = "from dcmn_plugin.encoding.layouts.prompt import PromptLayout; import os; print(*os.environ)"
    environment = {name: value for name, value in os.environ.items() if "CACHE_CAPACITY" not in name}
    run = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, check=True)
    assert b"CACHE_CAPACITY" not in run.stdout


def test_files_are_written_by_training_and_not_by_building(tmp_path):
    Model.from_params(Params.from_file(TINY_CONFIG)["model"], vocab=Vocabulary(), serialization_dir=tmp_path)
    assert not any(tmp_path.iterdir())
    train_model_from_file(TINY_CONFIG, str(tmp_path), {"trainer": {"type": "no_op"}})
    assert (tmp_path / "encoder/tokenizer.json").exists()


def test_threads_that_answer_side_by_side_change_no_counter(archive, monkeypatch):
    monkeypatch.setattr("dcmn_plugin.answering.planner._count_lanes", lambda *given: 2)
    predictor = Predictor.from_path(archive)
    assert len(list(predictor.predict_passages(fixture_passages() * 8, 2))) == 24
    assert predictor._model.get_metrics()["questions"] == 0
