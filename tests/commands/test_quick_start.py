"""`--help` and `convert` start without torch, and do just what they do with it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import dcmn_start
from tests.helpers import QUESTIONS, ROOT

PROGRAM = """
import atexit, sys, dcmn_start
atexit.register(lambda: print(*sys.modules.keys() & {"torch", "transformers", "cached_path"}, end=""))
dcmn_start.run()
"""


def quickly(*words):
    command, environment = [sys.executable, "-c", PROGRAM, *words], os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_the_kept_help_is_the_real_one(allennlp, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    # Python's versions lay it out differently.
    real = "".join(allennlp("--help").output.split())
    assert "".join(quickly("--help").stdout.split()) == real, "run `make help-text`"


def test_convert_writes_and_refuses_alike(allennlp, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written = quickly("convert", QUESTIONS, "set.xlsx", "--balance-keys")
    assert written.stdout == allennlp("convert", QUESTIONS, "set.xlsx", "--balance-keys").output
    refused = quickly("convert", "set.xlsx", "set.xlsx")
    assert refused.stderr.strip() == allennlp("convert", "set.xlsx", "set.xlsx").error


@pytest.mark.parametrize(("flags", "plugins"), [(["--reader", "race"], ""), ([], "my_parts")])
def test_other_components_need_the_full_start(tmp_path, monkeypatch, flags, plugins):
    monkeypatch.chdir(tmp_path)
    Path(".allennlp_plugins").write_text(plugins)
    monkeypatch.setattr(sys, "argv", ["allennlp", "convert", "data", *flags])
    monkeypatch.setattr("dcmn_plugin.commands.main.run", lambda: Path("full").touch())
    dcmn_start.run()
    assert Path("full").exists()
