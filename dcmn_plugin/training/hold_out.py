"""Training on part of a dataset, and stopping early on another part of it."""

import hashlib
import json
import logging
import math
import os
from pathlib import Path
from typing import Any

from allennlp.commands.train import TrainModel
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.common.util import is_global_primary
from allennlp.data import DatasetReader

from dcmn_plugin.data import InputError, Passage, PassageReader
from dcmn_plugin.data.readers import PassageSample
from dcmn_plugin.storage.whole_files import write_whole

logger = logging.getLogger(__name__)

LARGEST_HELD_OUT_SHARE = 0.2
# `num_epochs: 'auto'` repeats a small set until about this many questions have been seen.
QUESTIONS_TO_SEE, MOST_EPOCHS = 700, 3
HELD_OUT_FILE = "held_out.jsonl"


@TrainModel.register("hold_out")
class HoldOut(TrainModel):
    """`allennlp train` with two more top-level keys.

    held_out_questions: how many to keep for validation when `validation_data_path` is `train_data_path`;
        they are also written to the run's folder, for `allennlp evaluate`
    max_train_questions: how many of the rest to train on; all of them by default

    These are not settings of a reader or a loader, because `allennlp evaluate` reuses those and would
    then score only part of its data.
    """

    @classmethod
    def from_params(
        cls,
        params: Params,
        constructor_to_call: Any = None,
        constructor_to_inspect: Any = None,
        **extras: Any,
    ) -> TrainModel:
        held_out_questions = params.pop_int("held_out_questions")
        max_train_questions = params.pop_int("max_train_questions", None)
        reader = DatasetReader.from_params(params.duplicate()["dataset_reader"])
        if not isinstance(reader, PassageReader):
            raise ConfigurationError("hold_out needs a dataset_reader that extends PassageReader")
        path = params["train_data_path"]
        passages = sorted(reader.read_passages(path), key=drawn_order)

        validation_path = params.get("validation_data_path", None)
        if validation_path and os.path.realpath(validation_path) == os.path.realpath(path):
            held_out = _first(passages, min(held_out_questions, LARGEST_HELD_OUT_SHARE * _count(passages)))
            # Datasets repeat passages, and no copy may stay on the training side.
            drawn = set(map(drawn_order, held_out))
            passages = [passage for passage in passages if drawn_order(passage) not in drawn]
            if not _count(passages):
                raise InputError("too few passages to hold any out; set another validation_data_path", path)
            params["validation_data_path"] = PassageSample(path, held_out)
            if is_global_primary():
                _write(held_out, Path(extras["serialization_dir"], HELD_OUT_FILE))
            logger.info("Holding out %d questions of %s", _count(held_out), path)

        if max_train_questions is not None:
            passages = _first(passages, max_train_questions)
        params["train_data_path"] = PassageSample(path, passages)
        if params["trainer"].get("num_epochs", None) == "auto":
            params["trainer"]["num_epochs"] = min(
                MOST_EPOCHS, math.ceil(QUESTIONS_TO_SEE / max(1, _count(passages)))
            )
        logger.info("Training on %d questions of %s", _count(passages), path)
        return TrainModel.from_params(params, **extras)


def _write(passages: list[Passage], path: Path) -> None:
    if not path.exists():  # a run that is recovered over changed data is refused, and keeps its own
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, "".join(json.dumps(each.to_json()) + "\n" for each in passages if each.questions))


def drawn_order(passage: Passage) -> bytes:
    """A random order that no seed, file name or machine changes. With no passage, the questions count."""
    text = passage.text or json.dumps([(each.text, sorted(each.options)) for each in passage.questions])
    return hashlib.sha256(text.encode()).digest()


def _count(passages: list[Passage]) -> int:
    return sum(len(passage.questions) for passage in passages)


def _first(passages: list[Passage], questions: float) -> list[Passage]:
    """The fewest leading passages that hold this many questions."""
    taken = []
    for passage in passages:
        if questions <= 0:
            break
        taken.append(passage)
        questions -= len(passage.questions)
    return taken
