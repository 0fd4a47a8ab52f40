"""Trains a config with one seed, and keeps one small file of results that holds no text from the data."""

import copy
import hashlib
import json
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from allennlp.commands.train import TrainModel
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.common.util import prepare_environment
from allennlp.data import DatasetReader
from filelock import FileLock

from dcmn_plugin._host.whole_files import write_whole
from dcmn_plugin.analysis.statistics import passage_numbers
from dcmn_plugin.analysis.variants import Config
from dcmn_plugin.data import InputError, Passage
from dcmn_plugin.data.readers import AutoReader, PassageReader, passage_of
from dcmn_plugin.encoding import TransformerEmbedder
from dcmn_plugin.models import AnsweringModel
from dcmn_plugin.models.answering import questions_of
from dcmn_plugin.predictors import MultipleChoicePredictor
from dcmn_plugin.training.data_loader import require_answers
from dcmn_plugin.training.learning_curve import LearningCurve, Point

# Part of each file's name, so that runs in an earlier form are trained again.
FORMAT = 2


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
    settings = config.get("validation_dataset_reader") or config["dataset_reader"]
    reader = DatasetReader.from_params(
        Params({"type": settings} if isinstance(settings, str) else settings).duplicate()
    )
    if isinstance(reader, PassageReader):
        reader = AutoReader(reader, max_instances=reader.max_instances)
    passages = list(map(passage_of, reader.read(path)))
    for passage in passages:
        require_answers(passage)
    return passages


def finished_run(config: Config, passages: list[Passage] | None, folder: Path, wait: bool = True) -> Run:
    """Kept under a hash of all that is asked, so that a run is never repeated or mistaken.

    With no `passages`, the model answers the config's validation questions.
    If another process is training this run, waits for it, or without `wait` raises `filelock.Timeout`.
    """
    work = folder / "runs" / _digest([FORMAT, config, passages and _stamp(passages)])
    saved = work.with_suffix(".json")
    with FileLock(folder / "locks" / work.name, blocking=wait):
        if not saved.exists():
            shutil.rmtree(work, ignore_errors=True)  # what an interrupted run left
            work.mkdir(parents=True)
            try:
                run = _train_and_mark(config, passages, work, folder)
                write_whole(saved, json.dumps(asdict(run), separators=(",", ":")) + "\n")
            finally:
                shutil.rmtree(work)  # it holds weights, and the held-out questions' text
    return Run.read(saved)


def _train_and_mark(config: Config, passages: list[Passage] | None, work: Path, study: Path) -> Run:
    params = Params(copy.deepcopy(config))
    prepare_environment(params)
    for key in ("evaluation", "include_in_archive", "distributed"):
        params.pop(key, None)
    params["trainer"]["checkpointer"] = None
    training = TrainModel.from_params(params, serialization_dir=str(work), local_rank=0)
    if not isinstance(training.model, AnsweringModel):
        raise ConfigurationError("ablate takes a model that answers questions with options")
    if isinstance(embedder := getattr(training.model, "embedder", None), TransformerEmbedder):
        embedder.backbone.store_vectors(study, lasting=True)
    if passages is None:
        if training.trainer._validation_data_loader is None:
            raise ConfigurationError("the config has no validation_data_path, so give --data")
        passages = list(map(passage_of, training.trainer._validation_data_loader.iter_instances()))
    if not (asked := questions_of(passages)):
        raise InputError("there are no questions to score on")
    for passage in passages:  # before the training, which may take hours
        training.model.check(passage)

    training.trainer._callbacks.append(curve := LearningCurve(str(work)))
    metrics = training.run()
    answers = MultipleChoicePredictor(training.model, None).answer_all(passages)
    right = [answer["index"] == question.answer for answer, (_, question) in zip(answers, asked, strict=True)]
    return Run(
        config,
        _stamp(passages),
        "".join(str(int(each)) for each in right),
        passage_numbers(passage.text for passage, _ in asked),
        curve.curves(),
        metrics.get("best_validation_loss"),
    )


def _stamp(passages: list[Passage]) -> str:
    """No file's name or place changes it."""
    return _digest([(each.text, q.text, q.options, q.answer) for each, q in questions_of(passages)])


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
