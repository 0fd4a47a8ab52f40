import json
import logging
import os
import shutil
import sys
import tempfile
from types import SimpleNamespace

os.environ["HF_HUB_OFFLINE"] = "1"  # read when transformers is first imported
os.environ.pop("DCMN_VECTOR_STORE", None)
os.environ["HF_ASSETS_CACHE"] = tempfile.mkdtemp()

from functools import partial

import pytest
import torch
from allennlp.commands.train import train_model_from_file
from hypothesis import settings
from torch.multiprocessing import start_processes

from dcmn_plugin.commands.main import run
from dcmn_plugin.commands.reporting import NOTICES
from tests.helpers import ROOT, TINY_CONFIG
from tests.tiny_encoders import RECIPES, save_encoder
from tests.tiny_language_models import save_chat_model, save_t5

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)  # the tensors are too small to share out


def pytest_unconfigure():
    shutil.rmtree(os.environ["HF_ASSETS_CACHE"], ignore_errors=True)


@pytest.fixture(scope="session", autouse=True)
def encoders(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoders")
    names = {family: save_encoder(folder / family, family) for family in RECIPES}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TINY_ENCODER", names["bert"])
        patch.chdir(ROOT)
        yield names


@pytest.fixture(scope="session")
def language_models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("language_models")
    return {"t5": save_t5(folder / "t5"), "chat": save_chat_model(folder / "chat", "llama")}


@pytest.fixture(scope="session")
def rule_parser(tmp_path_factory):
    """A spaCy pipeline that hangs every word of a sentence on its first word in -ed, the verb."""
    import spacy

    @spacy.Language.component("first_verb")
    def first_verb(document):
        verb = next((token for token in document if token.text.endswith("ed")), document[0])
        for token in document:
            token.head = verb
            token.dep_ = "ROOT" if token == verb else "nsubj" if token.i < verb.i else "dobj"
        verb.pos_ = "VERB"
        return document

    pipeline, folder = spacy.blank("en"), tmp_path_factory.mktemp("parser")
    pipeline.add_pipe("first_verb")
    pipeline.to_disk(folder)
    return str(folder)


@pytest.fixture(autouse=True)
def restore_process():
    """Training points the root logger at streams that close with the test."""
    yield
    logging.getLogger().handlers.clear()
    logging.getLogger().setLevel(logging.WARNING)
    for name in NOTICES:
        logging.getLogger(name).setLevel(logging.NOTSET)


@pytest.fixture(scope="session")
def trained_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    train_model_from_file(TINY_CONFIG, str(folder))
    logging.getLogger().handlers.clear()
    return folder


@pytest.fixture
def archive(trained_run):
    return trained_run / "model.tar.gz"


@pytest.fixture
def allennlp(monkeypatch, capsys):
    """Runs the console script in this process. `error` is what it would print as it fails."""

    def call(*arguments):
        capsys.readouterr()
        words = [json.dumps(each) if isinstance(each, dict) else str(each) for each in arguments]
        monkeypatch.setattr(sys, "argv", ["allennlp", *words])
        try:
            run()
            error = None
        except SystemExit as stop:
            error = stop.code
        return SimpleNamespace(error=error, output=capsys.readouterr().out)

    return call


@pytest.fixture
def forked_workers(monkeypatch):
    """They need not import everything again."""
    monkeypatch.setattr("torch.multiprocessing.spawn", partial(start_processes, start_method="fork"))
