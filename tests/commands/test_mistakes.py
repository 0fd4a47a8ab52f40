import json

import pytest
from allennlp.common.util import SigTermReceived
from allennlp.data import DatasetReader

from dcmn_plugin._host import import_allennlp
from dcmn_plugin.commands import main
from dcmn_plugin.data import InputError
from tests.helpers import FIXTURES, READER_SAMPLES, TINY_CONFIG

COMMANDS = ["ablate", "audit", "ensemble", "evaluate", "export", "init", "predict", "serve", "train"]


@pytest.mark.parametrize("reader", READER_SAMPLES)
def test_an_empty_cut_missing_or_foreign_file_is_named(reader, tmp_path):
    own = FIXTURES / READER_SAMPLES[reader]
    empty, cut, missing = (tmp_path / f"{name}{own.suffix}" for name in ("empty", "cut", "missing"))
    empty.touch()
    cut.write_bytes(own.read_bytes()[:25])
    # RACE's files are JSON with the usual names, which the general reader takes too.
    others = READER_SAMPLES.keys() - {reader, "race" if reader == "multiple_choice" else reader}
    foreign = [FIXTURES / READER_SAMPLES[name] for name in sorted(others)]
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


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ("modle: {}", "modle"),
        ("model+: {matchr: null}", "matchr"),
        ("model+: {embedder+: {'frozn': true}}", "frozn"),
        ("trainer+: {epochs: 1}", "epochs"),
        ("model+: {matcher: {type: 'bidirektional'}}", "bidirektional"),
        ("dataset_reader: 'rase'", "rase"),
        ("model+: {embedder: {model_nam: 'bert', layout: 'prompt'}}", "model_name"),
        ("trainer+: {num_epochs: 'ten'}", "num_epochs"),
        ("trainer+: {grad_norm: [1]}", "grad_norm"),
        ("model+: {hidden_size: [16]}", "hidden_size"),
        ("data_loader+: {batch_size: 'four'}", "batch_size"),
    ],
)
def test_a_mistake_in_a_config_is_named_with_its_line(allennlp, tmp_path, mistake, cause):
    config = tmp_path / "own.jsonnet"
    config.write_text(f"(import '{TINY_CONFIG}') + {{\n  // {cause}: see below\n  {mistake},\n}}")
    error = allennlp("train", config, "-s", tmp_path / "run").error
    assert error.startswith(f"error: {config}:3: ")
    assert cause in error.removeprefix(f"error: {config}")


@pytest.mark.parametrize("command", ["train", "ablate"])
def test_a_key_that_stands_on_two_lines_is_given_neither(allennlp, tmp_path, command):
    config, mistake = tmp_path / "own.jsonnet", "model+: {embedder+: {dropout: 0},\n matcher+: {dropout: 0}}"
    config.write_text(f"(import '{TINY_CONFIG}') + {{{mistake}}}")
    error = allennlp(command, config, "-s", tmp_path / "run").error
    assert error.startswith(f"error: {config}: ")
    assert "dropout" in error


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


@pytest.mark.parametrize(("stop", "status"), [(KeyboardInterrupt, 130), (SigTermReceived, 143)])
def test_a_stopped_command_exits_with_the_signals_status(allennlp, monkeypatch, stop, status):
    def stopped(prog):
        raise stop

    monkeypatch.setattr(main, "main", stopped)
    assert allennlp().error == status
