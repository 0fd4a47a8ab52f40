import os

import pytest
import torch
from allennlp.commands.train import train_model_from_file

from tests.helpers import TINY_CONFIG


class Killed(BaseException):
    pass


def train(folder, settings, config=TINY_CONFIG, die_at=None):
    """Counts the steps that change a file of weights, and dies just before the one numbered `die_at`."""
    steps = []

    def dying(step):
        def call(path, *args, **kwargs):
            if str(getattr(path, "name", path)).endswith((".th", ".partial")):
                steps.append(path)
                if len(steps) == die_at:
                    raise Killed
            return step(path, *args, **kwargs)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in ("replace", "remove", "link", "unlink"):
            patch.setattr(os, name, dying(getattr(os, name)))
        train_model_from_file(config, str(folder), settings, recover=folder.exists())
    return len(steps)


def best_weights(folder):
    return torch.load(folder / "best.th")
