import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from huggingface_hub.errors import GatedRepoError

import dcmn_plugin
from dcmn_plugin.backbones import pretrained
from tests.helpers import ROOT


@pytest.fixture
def hub(language_models, tmp_path, monkeypatch):
    """Stands in for the hub's client, and lists what it was asked for over the network."""
    asked, cached = [], tmp_path / "cached"

    def snapshot_download(name, local_files_only=False, dry_run=False, **others):
        if not local_files_only:
            asked.append(name)
        if name != "owner/model" or (local_files_only and not cached.exists()):
            raise FileNotFoundError("404")
        if dry_run:
            return [SimpleNamespace(filename="model.safetensors", file_size=3.1e9, will_download=True)]
        return str(
            cached if local_files_only else shutil.copytree(language_models["t5"], cached, dirs_exist_ok=True)
        )

    monkeypatch.setattr(pretrained, "snapshot_download", snapshot_download)
    monkeypatch.chdir(tmp_path)
    return asked


def test_the_first_use_says_what_it_downloads_and_later_ones_are_offline(hub, caplog):
    first = dcmn_plugin.load("owner/model").predict("It is red.", "Which", ["red", "blue"])
    assert caplog.text.count("Downloading owner/model (3.1 GB)") == 1
    hub.clear()
    assert dcmn_plugin.load("owner/model").predict("It is red.", "Which", ["red", "blue"]) == first
    assert hub == []


@pytest.mark.parametrize("lost", ["model.safetensors", "tokenizer.json"])
def test_a_stopped_download_is_finished(hub, lost):
    Path(pretrained.fetch("owner/model"), lost).unlink()
    assert Path(pretrained.fetch("owner/model"), lost).exists()


@pytest.mark.parametrize(
    "path", ["acurate", "runs/x", "mine/x", "./a/b", "a/model.tar.gz", "a/b/c", "a/b.jsonnet"]
)
def test_a_mistyped_path_is_missing_and_is_not_looked_for_on_the_hub(hub, path):
    Path("mine").mkdir()
    with pytest.raises(FileNotFoundError, match=f"{path}: no such file or folder.*`fast`, `accurate`"):
        dcmn_plugin.load(path)
    assert hub == []


def test_a_name_that_the_hub_lacks_is_explained(hub):
    with pytest.raises(
        ConfigurationError, match="owner/other: no such file or folder, and it cannot be downl"
    ):
        dcmn_plugin.load("owner/other")


@pytest.mark.parametrize("name", ["fast", "accurate"])
def test_a_ready_model_is_asked_for_by_its_commit(name, language_models, monkeypatch):
    revisions = set()
    monkeypatch.setattr(
        pretrained,
        "snapshot_download",
        lambda _, revision, **others: revisions.add(revision) or language_models["t5"],
    )
    pretrained.fetch(
        Params.from_file(ROOT / f"training_configs/ready/{name}.jsonnet")["model"]["embedder"]["model_name"]
    )
    assert re.fullmatch("[0-9a-f]{40}", *revisions)


def test_a_model_that_cannot_answer_is_refused_before_its_weights_come(encoders, monkeypatch):
    def snapshot_download(name, allow_patterns, local_files_only=False, dry_run=False, **others):
        if local_files_only:
            raise FileNotFoundError
        if dry_run:
            return [SimpleNamespace(filename="model.safetensors", file_size=1, will_download=True)]
        assert "safetensors" not in str(allow_patterns)
        return encoders["bert"]

    monkeypatch.setattr(pretrained, "snapshot_download", snapshot_download)
    with pytest.raises(ConfigurationError, match=r"^owner/model is neither a T5 model nor a chat model"):
        dcmn_plugin.load("owner/model")


def test_a_gated_model_says_to_log_in(monkeypatch):
    def snapshot_download(name, **others):
        response = SimpleNamespace(headers={}, request=None)
        raise GatedRepoError("Access is restricted. Please log in.", response=response) from OSError("401")

    monkeypatch.setattr(pretrained, "snapshot_download", snapshot_download)
    with pytest.raises(ConfigurationError, match="Please log in"):
        dcmn_plugin.load("owner/model")
