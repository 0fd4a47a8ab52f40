"""What Windows, and disks such as exFAT, lack is taken away here."""

import errno
import multiprocessing
import os

import torch
from allennlp.commands.train import train_model_from_file

from tests.helpers import TINY_CONFIG


def test_training_needs_neither_links_nor_fork(trained_run, tmp_path, monkeypatch):
    def refuse(*arguments):
        raise OSError(errno.EINVAL, "Incorrect function")

    monkeypatch.setattr(os, "link", refuse)
    monkeypatch.setattr(os, "fork", refuse, raising=False)
    monkeypatch.setattr(multiprocessing, "get_all_start_methods", lambda: ["spawn"])
    train_model_from_file(TINY_CONFIG, str(tmp_path), {"data_loader.num_workers": 2})
    torch.testing.assert_close(torch.load(tmp_path / "best.th"), torch.load(trained_run / "best.th"))
