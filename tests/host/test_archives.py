import io
import json
import shutil
import tarfile

import pytest
import torch
from allennlp.models.archival import extracted_archive

from tests.helpers import QUESTIONS


@pytest.fixture
def unpacked(archive, tmp_path):
    with extracted_archive(archive) as folder:
        return shutil.copytree(folder, tmp_path / "model")


def packed(folder):
    return shutil.make_archive(folder, "gztar", folder)


def test_a_newer_format_is_refused_by_name(allennlp, unpacked, tmp_path):
    meta = json.loads((unpacked / "meta.json").read_text())
    assert meta["dcmn_format"] == 2
    (unpacked / "meta.json").write_text(json.dumps(meta | {"dcmn_format": 3}))
    for model in (unpacked, packed(unpacked)):
        assert f"{model} has archive format 3" in allennlp("predict", model, QUESTIONS).error
        assert "archive format 3" in allennlp("ensemble", model, model, "-s", tmp_path / "both").error


def test_an_archive_cannot_write_outside_its_folder(allennlp, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with tarfile.open(tmp_path / "model.tar.gz", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("../escaped"), io.BytesIO())
    assert "unsafe to unpack" in allennlp("predict", tmp_path / "model.tar.gz", QUESTIONS).error
    assert [path.name for path in tmp_path.iterdir()] == ["model.tar.gz"]


def test_pickled_code_is_not_run(allennlp, unpacked, tmp_path):
    class Writes:
        def __reduce__(self):
            return open, (str(tmp_path / "written"), "w")

    torch.save(Writes(), unpacked / "weights.th")
    assert "more than tensors" in allennlp("predict", unpacked, QUESTIONS).error
    assert not (tmp_path / "written").exists()


def test_a_config_cannot_call_any_class_it_names(allennlp, unpacked, tmp_path):
    config = json.loads((unpacked / "config.json").read_text())
    config["dataset_reader"] = {"type": "logging.FileHandler", "filename": str(tmp_path / "written")}
    (unpacked / "config.json").write_text(json.dumps(config))
    assert "logging.FileHandler is not a DatasetReader" in allennlp("predict", unpacked, QUESTIONS).error
    assert not (tmp_path / "written").exists()


@pytest.mark.parametrize("kept_bytes", [0, 2000])
def test_a_cut_archive_is_named(allennlp, archive, tmp_path, kept_bytes):
    cut = tmp_path / "cut.tar.gz"
    cut.write_bytes(archive.read_bytes()[:kept_bytes])
    assert f"{cut} is not a whole model.tar.gz" in allennlp("predict", cut, QUESTIONS).error


def test_a_folder_that_is_no_model_is_named(allennlp, tmp_path):
    assert f"{tmp_path} is not a trained model" in allennlp("evaluate", tmp_path, QUESTIONS).error
