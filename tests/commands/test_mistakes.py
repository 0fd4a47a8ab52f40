import json

import pytest
from allennlp.data import DatasetReader

from dcmn_plugin._host import import_allennlp
from dcmn_plugin.data import InputError
from tests.helpers import FIXTURES, TINY_CONFIG

SAMPLES = {
    "multiple_choice": "multiple_choice.jsonl",
    "multiple_choice_table": "table/questions.csv",
    "race": "race/middle/1.txt",
    "mctest": "mctest/mc160.sample.tsv",
    "mcscript": "mcscript/semeval.xml",
    "story_cloze": "story_cloze/cloze sample - val.csv",
    "dream": "dream/sample.json",
    "cnn_dailymail": "cnn_dailymail/questions/ferry.question",
}
COMMANDS = ["ablate", "audit", "ensemble", "evaluate", "export", "init", "predict", "serve", "train"]


@pytest.mark.parametrize("reader", SAMPLES)
def test_an_empty_cut_missing_or_foreign_file_is_named(reader, tmp_path):
    own = FIXTURES / SAMPLES[reader]
    empty, cut, missing = (tmp_path / f"{name}{own.suffix}" for name in ("empty", "cut", "missing"))
    empty.touch()
    cut.write_bytes(own.read_bytes()[:25])
    foreign = [FIXTURES / sample for name, sample in SAMPLES.items() if name != reader]
    for path in (empty, cut, missing, *foreign):
        with pytest.raises(InputError) as failure:
            list(DatasetReader.by_name(reader)().read(str(path)))
        assert str(failure.value).startswith(str(path))


@pytest.mark.parametrize(
    "key",
    [
        "modle",
        "model.matchr",
        "model.matcher.pair",
        "model.embedder.frozn",
        "dataset_reader.lazzy",
        "data_loader.shufle",
        "trainer.epochs",
        "trainer.checkpointer.keep",
    ],
)
def test_a_misspelt_key_is_named_with_its_config(allennlp, tmp_path, key):
    error = allennlp("train", TINY_CONFIG, "-s", tmp_path, "-o", {key: 1}).error
    assert error.startswith(f"error: {TINY_CONFIG}: ")
    assert key.split(".")[-1] in error


def test_bad_jsonnet_is_named_with_its_line(allennlp, tmp_path):
    (tmp_path / "bad.jsonnet").write_text("{\n  model: ,\n}")
    assert "bad.jsonnet:2:" in allennlp("train", tmp_path / "bad.jsonnet", "-s", tmp_path / "run").error


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"passage": "word " * 200_001}, "the passage has 200,001 words, and the limit is 200,000"),
        ({"question": "x" * 4_000_001}, "the question has 4,000,001 characters, and the limit is 4,000,000"),
        ({"options": list(map(str, range(201)))}, "a question has 201 options, and the limit is 200"),
    ],
    ids=["words", "characters", "options"],
)
def test_a_line_past_a_limit_is_refused_after_those_before_it(allennlp, archive, tmp_path, change, cause):
    line = {"passage": "It is red.", "question": "Which", "options": list(map(str, range(200)))}
    (tmp_path / "in.jsonl").write_text(f"{json.dumps(line)}\n{json.dumps(line | change)}\n")
    result = allennlp("predict", archive, tmp_path / "in.jsonl")
    assert "in.jsonl:2: " in result.error
    assert result.error.endswith(cause)
    assert len(json.loads(result.output)["answers"][0]["probabilities"]) == 200


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(allennlp, command):
    assert f"Example: allennlp {command} " in " ".join(allennlp(command, "--help").output.split())


def test_a_second_allennlp_is_explained(tmp_path, monkeypatch):
    (tmp_path / "allennlp-2.10.1.dist-info").mkdir()
    (tmp_path / "allennlp-2.10.1.dist-info/METADATA").write_text("Name: allennlp\nVersion: 2.10.1\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(SystemExit, match="pip uninstall allennlp"):
        import_allennlp()
