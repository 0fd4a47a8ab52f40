import pytest

from tests.helpers import QUESTIONS


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("predict MODEL DATA --output-file missing/out.jsonl", "there is no folder"),
        ("predict MODEL DATA --output-file audit", "it is a folder"),
        ("evaluate MODEL DATA,DATA --output-file a.json,missing/b.json", "missing/b.json"),
        ("evaluate MODEL DATA --predictions-output-file file/out.jsonl", "is not a folder"),
        ("audit MODEL DATA -s file", "is not a folder"),
        ("audit MODEL DATA -s audit", "report.html cannot be written"),
        ("export MODEL -s file/deep/export", "is not a folder"),
        ("ensemble MODEL MODEL -s file/both", "is not a folder"),
    ],
)
def test_an_output_is_tried_before_the_model_is_looked_for(allennlp, tmp_path, monkeypatch, command, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    (tmp_path / "audit/report.html").mkdir(parents=True)
    error = allennlp(*command.replace("DATA", str(QUESTIONS)).split()).error
    assert "cannot be written" in error and cause in error
