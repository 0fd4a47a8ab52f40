import json
import logging
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from allennlp.commands.train import train_model_from_file
from allennlp.common.checks import ConfigurationError
from allennlp.models.archival import load_archive
from transformers import AutoModel, AutoModelForCausalLM, AutoModelForSeq2SeqLM

import dcmn_plugin
from dcmn_plugin.backbones import pretrained
from dcmn_plugin.commands.share import share
from tests.helpers import REREAD, TINY_CONFIG, easy_to_learn, fixture_passages, probabilities
from tests.tiny_language_models import save_t5

REVISION = "5" * 40


def train_and_share(folder, embedder):
    overrides = easy_to_learn(folder) | {"model.embedder": embedder}
    train_model_from_file(TINY_CONFIG, str(folder / "run"), overrides)
    logging.getLogger().handlers.clear()
    share(SimpleNamespace(archive_file=str(folder / "run/model.tar.gz"), serialization_dir=folder / "shared"))
    return folder


@pytest.fixture(scope="module")
def tuned(language_models, tmp_path_factory):
    embedder = {"model_name": language_models["t5"], "layout": REREAD, "readout": True}
    return train_and_share(tmp_path_factory.mktemp("tuned"), embedder | {"lora": {"rank": 2}, "dropout": 0.0})


@pytest.fixture
def copy(tuned, tmp_path):
    return shutil.copytree(tuned / "shared", tmp_path / "copy")


def answers_of(model):
    return probabilities(load_archive(model).model, fixture_passages())


def edit(folder, change):
    stored = json.loads((folder / "dcmn.json").read_text())
    change(stored)
    (folder / "dcmn.json").write_text(json.dumps(stored))


def test_the_folder_gives_the_same_probabilities_from_few_weights(tuned):
    assert answers_of(tuned / "shared") == answers_of(tuned / "run/model.tar.gz")
    names = {"README.md", "adapter_config.json", "adapter_model.safetensors", "dcmn.json", "dcmn.safetensors"}
    assert {path.name for path in (tuned / "shared").iterdir()} == names


def test_the_card_has_the_figures_and_nothing_of_the_data(tuned):
    card = (tuned / "shared/README.md").read_text()
    assert all(label in card for label in ("Before training: ", "After training: ", "Difference: "))
    written = card + (tuned / "shared/dcmn.json").read_text()
    assert not any(text in written for text in ("easy.jsonl", "It is", "pink"))


def test_peft_loads_the_adapters(tuned, language_models):
    from peft import PeftModel

    theirs = PeftModel.from_pretrained(
        AutoModelForSeq2SeqLM.from_pretrained(language_models["t5"]), tuned / "shared"
    )
    ours, ids = load_archive(tuned / "run").model.embedder.encoder.transformer, torch.tensor([[5, 6, 7]])
    torch.testing.assert_close(theirs.eval().encoder(ids)[0], ours(ids)[0])
    with theirs.disable_adapter():
        assert not theirs.encoder(ids)[0].allclose(ours(ids)[0], atol=1e-3)


def test_a_chat_model_is_shared_as_adapters_that_peft_loads(language_models, tmp_path):
    from peft import PeftModel

    train_and_share(tmp_path, {"type": "chat", "model_name": language_models["chat"], "lora": {"rank": 2}})
    assert answers_of(tmp_path / "shared") == answers_of(tmp_path / "run")
    base, ids = AutoModelForCausalLM.from_pretrained(language_models["chat"]), torch.tensor([[5, 6, 7]])
    before, ours = base.model(ids)[0], load_archive(tmp_path / "run").model.embedder.backbone.transformer
    PeftModel.from_pretrained(base, tmp_path / "shared")
    torch.testing.assert_close(base.model(ids)[0], ours.model(ids)[0])
    assert not base.model(ids)[0].allclose(before, atol=1e-3)


def test_transformers_loads_a_fine_tuned_encoder_and_the_folder_needs_no_other(encoders, tmp_path):
    base = shutil.copytree(encoders["bert"], tmp_path / "base")
    train_and_share(tmp_path, {"model_name": str(base), "layout": "per_passage", "mark_overlap": True})
    shutil.rmtree(base)
    assert answers_of(tmp_path / "shared") == answers_of(tmp_path / "run")
    ours = load_archive(tmp_path / "run").model.embedder.encoder.transformer.state_dict()
    theirs = AutoModel.from_pretrained(tmp_path / "shared").state_dict()
    torch.testing.assert_close({name: theirs[name] for name in ours}, dict(ours))


def test_a_hub_name_serves_and_the_base_is_pinned(tuned, language_models, tmp_path, monkeypatch):
    asked, snapshot = [], shutil.copytree(language_models["t5"], tmp_path / REVISION)
    hub = {"maker/base": snapshot, "owner/tuned": tmp_path / "shared"}

    def snapshot_download(name, revision, **others):
        asked.append((name, revision))
        return str(hub[name])

    monkeypatch.setattr(pretrained, "snapshot_download", snapshot_download)
    embedder = {"model_name": "maker/base", "layout": "prompt", "readout": True, "frozen": True}
    train_and_share(tmp_path, embedder)
    asked.clear()
    assert answers_of("owner/tuned") == answers_of(tmp_path / "run")
    assert set(asked) == {("owner/tuned", None), ("maker/base", REVISION)}
    assert "base_model: maker/base" in (tmp_path / "shared/README.md").read_text()


def test_it_is_a_model_for_the_other_commands(allennlp, tuned, tmp_path):
    assert allennlp("ensemble", tuned / "shared", tuned / "run", "-s", tmp_path / "both").error is None
    assert allennlp("export", tuned / "shared", "-s", tmp_path / "onnx").error is None
    for model in tmp_path / "both/model.tar.gz", tmp_path / "onnx":
        assert answers_of(model) == pytest.approx(answers_of(tuned / "run"), abs=1e-4)


@pytest.mark.parametrize(
    ("part", "cause"),
    [
        ({"type": "planted.Part"}, "not a registered"),
        ({"matcher": "planted.Part"}, "planted.Part"),
        ({"option_interaction": {"type": "planted.Part"}}, "not a registered"),
        ({"type": "from_archive", "archive_file": "x"}, "cannot be of the type"),
        ({"matcher": {"_pretrained": {"archive_file": "x"}}}, "cannot have the key _pretrained"),
        ({"start_from": "x"}, "cannot have the key start_from"),
        ({"text_field_embedder": {}}, "cannot have the key text_field_embedder"),
    ],
)
def test_a_config_has_nothing_imported_or_opened(copy, tmp_path, monkeypatch, part, cause):
    (tmp_path / "planted.py").write_text("class Part: ...")
    monkeypatch.syspath_prepend(tmp_path)
    edit(copy, lambda stored: stored["model"].update(part))
    with pytest.raises(ConfigurationError, match=cause):
        dcmn_plugin.load(copy)
    assert "planted" not in sys.modules


@pytest.mark.parametrize("name", ["dcmn.json", "dcmn.safetensors", "adapter_model.safetensors"])
def test_a_damaged_file_is_named(copy, name):
    (copy / name).write_bytes((copy / name).read_bytes()[:-1] + b"?")
    with pytest.raises(ConfigurationError, match=f"{name} is damaged"):
        dcmn_plugin.load(copy)


def test_another_base_is_refused(copy, tmp_path):
    other = save_t5(tmp_path / "other", initializer_factor=0.7)
    edit(copy, lambda stored: stored["base_model"].update(name=other))
    with pytest.raises(ConfigurationError, match="not those that training began with"):
        dcmn_plugin.load(copy)


def test_a_later_format_asks_for_an_upgrade(copy):
    edit(copy, lambda stored: stored.update(format_version=2))
    with pytest.raises(ConfigurationError, match="upgrade dcmn-plugin"):
        dcmn_plugin.load(copy)


def test_a_ready_model_has_nothing_to_share(allennlp, language_models, tmp_path):
    assert "never trained" in allennlp("share", language_models["t5"], "-s", tmp_path / "out").error
    assert not Path(tmp_path / "out").exists()
