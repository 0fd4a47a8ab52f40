import json
import re
import runpy
import shutil

import pytest

from dcmn_plugin.audit.findings import RULES
from tests.helpers import ROOT


@pytest.fixture
def project(allennlp, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    allennlp("init", ".")
    page = (ROOT / "docs/extending.md").read_text()
    for name, content in re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)```", page, re.DOTALL | re.MULTILINE):
        (tmp_path / name).write_text(content)
    rules = dict(RULES)
    yield tmp_path
    for added in RULES.keys() - rules.keys():
        del RULES[added]


def test_the_scorer_and_the_rule_work_as_printed(allennlp, project):
    line = {
        "passage": "It is late. The cat is red.",
        "question": "Which?",
        "options": ["blue", "red"],
        "answer": 0,
    }
    (project / "set.jsonl").write_text(json.dumps(line))
    command = ["audit", "overlap.jsonnet", "set.jsonl", "-s", "audit", "--include-package", "my_scorer"]
    assert allennlp(*command).error is None
    audited = json.loads((project / "audit/questions.jsonl").read_text())
    assert {"wrong_key", "two_options"} <= set(audited["flags"])
    assert audited["evidence"][0]["text"] == "The cat is red."
    assert "Few options" in (project / "audit/report.html").read_text()


@pytest.mark.parametrize("test", ["test_reads", "test_trains_saves_and_loads"])
def test_the_reader_and_the_matcher_work_as_printed(project, encoders, test):
    # A folder of that name stands in for the download.
    shutil.copytree(encoders["bert"], "sentence-transformers/all-MiniLM-L6-v2")
    case = runpy.run_path("test_mine.py")["TestMine"]()
    case.setup_method()
    getattr(case, test)()
    case.teardown_method()
