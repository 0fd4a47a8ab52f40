"""Trains a config with one seed, and keeps one small file of results that holds no text from the data."""

import copy
import hashlib
import json
import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from allennlp.commands.train import TrainModel, train_model
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.common.util import prepare_environment
from allennlp.data import DatasetReader
from allennlp.models import Model
from filelock import FileLock

from dcmn_plugin.answering import MultipleChoicePredictor
from dcmn_plugin.answering.statistics import passage_numbers
from dcmn_plugin.backbones.stored import VECTOR_STORE_VARIABLE
from dcmn_plugin.data import InputError, Passage
from dcmn_plugin.data.readers import AutoReader, PassageReader, passage_of
from dcmn_plugin.models import AnsweringModel
from dcmn_plugin.models.answering import questions_of
from dcmn_plugin.storage.whole_files import write_whole
from dcmn_plugin.study.variants import Config
from dcmn_plugin.training.callbacks import CURVES_FILE, Point
from dcmn_plugin.training.data_loader import require_answers
from dcmn_plugin.training.hold_out import HELD_OUT_FILE

logger = logging.getLogger(__name__)

# Part of each file's name, so that runs in an earlier form are trained again.
FORMAT = 2
SECONDS_BETWEEN_CHECKPOINTS = 600


@dataclass(frozen=True)
class Run:
    """
    config: with its seeds
    scored_on: a hash of the questions, for runs can be paired only if they answered the same ones
    right, passages: for each question, a `1` or a `0`, and a number for its passage
    validation_loss: that of the epoch that was kept
    """

    config: Config
    scored_on: str
    right: str
    passages: list[int]
    curves: dict[str, list[Point]]
    validation_loss: float | None

    @property
    def marks(self) -> list[bool]:
        return [each == "1" for each in self.right]

    @classmethod
    def read(cls, path: Path) -> "Run":
        try:
            return cls(**json.loads(path.read_bytes()))
        except (TypeError, ValueError):
            raise InputError(
                "this is not a run's results; delete it to train the run again", str(path)
            ) from None


def seeded(config: Config, seed: int) -> Config:
    return config | dict.fromkeys(("random_seed", "numpy_seed", "pytorch_seed"), seed)


def questions_for(config: Config, path: str) -> list[Passage]:
    """In any format, as for `evaluate`."""
    reader = _reader(config.get("validation_dataset_reader") or config["dataset_reader"])
    if isinstance(reader, PassageReader):
        reader = AutoReader(reader, max_instances=reader.max_instances)
    passages = list(map(passage_of, reader.read(path)))
    for passage in passages:
        require_answers(passage)
    return passages


class Runs:
    """A folder of runs, each kept under hashes of all that went into it, so none is repeated or mistaken.

    With no `passages` to score on, a model answers its config's validation questions.
    """

    def __init__(self, folder: Path, passages: list[Passage] | None) -> None:
        self._folder, self._passages = folder, passages
        self._stamps: dict[str, str] = {}

    def finish(self, config: Config, wait: bool = True) -> Run:
        """If another process is training this run, waits, or without `wait` raises `filelock.Timeout`."""
        runs, name = (
            self._folder / "runs",
            _digest([FORMAT, config, self._passages and _stamp(self._passages)]),
        )
        if (unstamped := runs / f"{name}.json").exists():
            logger.warning(
                "%s does not say what it was trained on; delete it if the data has changed", unstamped
            )
            return Run.read(unstamped)
        work = runs / f"{name}-{self._data_stamp(config)}"
        saved = work.with_suffix(".json")
        with FileLock(self._folder / "locks" / work.name, blocking=wait):
            if not saved.exists():
                if any(each != work for each in runs.glob(f"{name}-*")):
                    logger.warning("The training or validation data has changed, so a run is trained again")
                work.mkdir(parents=True, exist_ok=True)
                with _vectors_in(self._folder / "vectors"):
                    run = _train_and_mark(config, self._passages, work)
                write_whole(saved, json.dumps(asdict(run), separators=(",", ":")) + "\n")
            shutil.rmtree(work, ignore_errors=True)  # it holds weights, and the held-out questions' text
        return Run.read(saved)

    def _data_stamp(self, config: Config) -> str:
        stamps = []
        for path, settings in (
            (config.get("train_data_path"), config.get("dataset_reader")),
            (config.get("validation_data_path"), config.get("validation_dataset_reader")),
        ):
            settings = settings or config.get("dataset_reader")
            if path and settings:
                if (source := _digest([path, settings])) not in self._stamps:
                    self._stamps[source] = AnsweringModel.stamp_of(_reader(settings).read(path))
                stamps.append(self._stamps[source])
        return _digest(stamps)


@contextmanager
def _vectors_in(folder: Path) -> Iterator[None]:
    """Through the environment, which workers inherit."""
    if VECTOR_STORE_VARIABLE in os.environ:
        yield
        return
    os.environ[VECTOR_STORE_VARIABLE] = str(folder)
    try:
        yield
    finally:
        del os.environ[VECTOR_STORE_VARIABLE]


def _train_and_mark(config: Config, passages: list[Passage] | None, work: Path) -> Run:
    if passages is None and not config.get("validation_data_path"):
        raise ConfigurationError("the config has no validation_data_path, so give --data")
    model, metrics = train(config, passages or [], work)
    if passages is None:
        held_out = work / HELD_OUT_FILE
        passages = questions_for(
            config, str(held_out) if held_out.exists() else config["validation_data_path"]
        )
    right = mark(MultipleChoicePredictor(model, None), passages)
    return Run(
        config,
        _stamp(passages),
        right,
        passage_numbers(passage.text for passage, _ in questions_of(passages)),
        json.loads((work / CURVES_FILE).read_bytes()),
        metrics.get("best_validation_loss"),
    )


def mark(predictor: MultipleChoicePredictor, passages: list[Passage]) -> str:
    """For each question, a `1` if it is answered rightly, or a `0`."""
    if not (asked := questions_of(passages)):
        raise InputError("there are no questions to score on")
    answered = zip(predictor.answer_all(passages), asked, strict=True)
    return "".join(str(int(answer["index"] == question.answer)) for answer, (_, question) in answered)


def train(config: Config, passages: list[Passage], work: Path) -> tuple[Model, dict[str, Any]]:
    """Goes on from any checkpoint in `work`."""
    params, trainer = Params(settings := copy.deepcopy(config)), settings["trainer"]
    trainer["callbacks"] = [*(trainer.get("callbacks") or []), {"type": "learning_curve"}]
    often = {"save_every_num_seconds": SECONDS_BETWEEN_CHECKPOINTS, "keep_most_recent_by_count": 1}
    trainer["checkpointer"] = often | (trainer.get("checkpointer") or {})
    if params.get("distributed", None):
        is_begun = any(work.glob("model_state*"))
        train_model(params, work, recover=is_begun, force=not is_begun)
        model = Model.load(Params.from_file(work / "config.json"), work)
        return model, json.loads((work / "metrics.json").read_bytes())
    # AllenNLP's own command would also log to the terminal, and write an archive.
    prepare_environment(params)
    for key in ("evaluation", "include_in_archive", "distributed"):
        params.pop(key, None)
    training = TrainModel.from_params(params, serialization_dir=str(work), local_rank=0)
    if not isinstance(training.model, AnsweringModel):
        raise ConfigurationError("ablate takes a model that answers questions with options")
    for passage in passages:  # before the training, which may take hours
        training.model.check(passage)
    return training.model, training.run()


def _reader(settings: Config | str) -> DatasetReader:
    return DatasetReader.from_params(
        Params({"type": settings} if isinstance(settings, str) else settings).duplicate()
    )


def _stamp(passages: list[Passage]) -> str:
    """No file's name or place changes it."""
    return _digest([(each.text, q.text, q.options, q.answer) for each, q in questions_of(passages)])


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
