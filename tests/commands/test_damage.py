import gzip
import json
import os
import shutil
import subprocess
import sys

import pytest
from allennlp.common.checks import ConfigurationError

import dcmn_plugin
from tests.helpers import FIXTURES, QUESTIONS, TINY_CONFIG

STORED = FIXTURES / "archives/1"


def flipped(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


def halved(content):
    return content[: len(content) // 2]


def test_one_flipped_bit_in_an_archive_is_found(allennlp, archive, tmp_path):
    # Stored without compression, so that nothing but the checksum can show it.
    (tmp_path / "model.tar.gz").write_bytes(flipped(gzip.compress(gzip.decompress(archive.read_bytes()), 0)))
    assert "CRC check failed" in allennlp("predict", tmp_path / "model.tar.gz", QUESTIONS).error


def test_every_damaged_part_of_an_export_is_named(allennlp, trained_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.onnx.data").touch()
    assert allennlp("export", trained_run, "-s", "float").error is None
    assert allennlp("export", trained_run, "-s", "export", "--int8").error is None
    for name in ("weights.th", "encoder/model.onnx", "encoder/model.onnx.data", "encoder/tokenizer.json"):
        whole = (path := tmp_path / "export" / name).read_bytes()
        for damage in flipped, halved:
            path.write_bytes(damage(whole))
            assert f"{name} is damaged" in allennlp("predict", "export", QUESTIONS).error
        path.write_bytes(whole)


@pytest.mark.parametrize("size", [0, 1, 500])
@pytest.mark.parametrize("name", ["weights.th", "config.json", "encoder/model.onnx", "encoder/config.json"])
def test_a_cut_export_of_the_first_release_gets_an_error(allennlp, tmp_path, name, size):
    export = shutil.copytree(STORED / "export/model", tmp_path / "export")
    os.truncate(export / name, size)
    error = allennlp("predict", export, QUESTIONS).error
    expected = "not valid jsonnet" if name == "config.json" else "damaged"
    assert expected in error and name.rpartition("/")[2].partition(".")[0] in error


def test_another_models_weights_are_refused(allennlp, archive):
    error = allennlp(
        "predict", archive, QUESTIONS, "--weights-file", STORED / "export/model/weights.th"
    ).error
    assert "do not fit the model's config" in error


@pytest.mark.parametrize("loader", ["questions", "multiprocess"])
def test_a_workers_bad_line_is_named(allennlp, tmp_path, loader):
    (data := tmp_path / "in.jsonl").write_text(QUESTIONS.read_text() + "{not json}\n[]\n")
    overrides = {"train_data_path": str(data), "data_loader.type": loader, "data_loader.num_workers": 2}
    error = allennlp("train", TINY_CONFIG, "-s", tmp_path / "run", "-o", overrides).error
    assert error.startswith(f"error: {data}:4: not valid JSON") and f"\n{data}:5: " in error


@pytest.mark.parametrize("command", [["predict"], ["evaluate"], ["audit", "-s", "unused"]])
def test_a_missing_gpu_is_named(allennlp, command):
    assert "--cuda-device is 99, but" in allennlp(*command, "fast", QUESTIONS, "--cuda-device", 99).error


def test_a_missing_gpu_is_named_in_training_and_in_python(allennlp, archive, tmp_path):
    assert "GPU" in allennlp("train", TINY_CONFIG, "-s", tmp_path, "-o", {"trainer.cuda_device": 99}).error
    with pytest.raises(ConfigurationError, match="GPU"):
        dcmn_plugin.load(archive, cuda_device=99)


def test_half_a_character_in_an_id_reaches_every_output(allennlp, archive, tmp_path):
    line = json.loads(QUESTIONS.read_text().splitlines()[0]) | {"id": "a\ud83d"}
    (data := tmp_path / "in.jsonl").write_text(json.dumps(line))
    assert (
        json.loads(allennlp("predict", archive, data, "--output-file", tmp_path / "a.xlsx").output)["id"]
        == line["id"]
    )
    assert allennlp("evaluate", archive, data, "--predictions-output-file", tmp_path / "a.txt").error is None
    assert allennlp("audit", archive, data, "-s", tmp_path / "audit").error is None


def test_lightgbm_never_shares_a_process_with_torch():
    program = (
        "import sys, dcmn_plugin; model = dcmn_plugin.load(sys.argv[1] + '/model.tar.gz');"
        "print(len(model.audit(sys.argv[1] + '/input.jsonl')) > 0, 'lightgbm' in sys.modules)"
    )
    run = subprocess.run(
        [sys.executable, "-c", program, STORED / "lambdamart"], capture_output=True, text=True
    )
    assert run.stdout.split() == ["True", "False"]
