import re
import runpy
import shutil

import pytest

from tests.helpers import ROOT


@pytest.mark.parametrize("test", ["test_reads", "test_trains_saves_and_loads"])
def test_the_how_to_works_as_printed(allennlp, encoders, tmp_path, monkeypatch, test):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    allennlp("init", ".")
    page = (ROOT / "docs/extending.md").read_text()
    for name, content in re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)```", page, re.DOTALL | re.MULTILINE):
        (tmp_path / name).write_text(content)
    # A folder of that name stands in for the download.
    shutil.copytree(encoders["bert"], "sentence-transformers/all-MiniLM-L6-v2")
    case = runpy.run_path("test_mine.py")["TestMine"]()
    case.setup_method()
    getattr(case, test)()
    case.teardown_method()
