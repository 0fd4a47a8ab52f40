"""Trains each variant of a config with several seeds, and compares them question by question."""

import copy
import hashlib
import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, variance
from typing import Any

from allennlp.commands.train import TrainModel
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.common.util import prepare_environment

from dcmn_plugin.analysis.statistics import mean_and_margin
from dcmn_plugin.analysis.variants import Config
from dcmn_plugin.data import Passage
from dcmn_plugin.data.readers import passage_of
from dcmn_plugin.encoding import TransformerEmbedder
from dcmn_plugin.predictors import MultipleChoicePredictor

# For each seed, whether each question was answered rightly.
Marks = Sequence[Sequence[bool]]


def marks_of(config: Config, seed: int, passages: list[Passage] | None, folder: Path) -> list[bool]:
    """Kept under a hash of all that is asked, so that a finished run is never repeated or mistaken.

    With no `passages`, the model answers the config's validation questions.
    """
    config = config | dict.fromkeys(("random_seed", "numpy_seed", "pytorch_seed"), seed)
    asked = json.dumps([config, passages and [passage.to_json() for passage in passages]], sort_keys=True)
    run = folder / "runs" / hashlib.sha256(asked.encode()).hexdigest()[:16]
    saved = run.with_suffix(".json")
    if not saved.exists():
        shutil.rmtree(run, ignore_errors=True)  # what an interrupted run left
        run.mkdir(parents=True)
        marks = _train_and_mark(config, passages, run, folder)
        (run / "result").write_text(json.dumps({"config": config, "right": marks}))
        (run / "result").replace(saved)
        shutil.rmtree(run)
    return json.loads(saved.read_text())["right"]


def _train_and_mark(config: Config, passages: list[Passage] | None, run: Path, study: Path) -> list[bool]:
    params = Params(copy.deepcopy(config))
    prepare_environment(params)
    for key in ("evaluation", "include_in_archive", "distributed"):
        params.pop(key, None)
    params["trainer"]["checkpointer"] = None
    training = TrainModel.from_params(params, serialization_dir=str(run), local_rank=0)
    if isinstance(embedder := getattr(training.model, "embedder", None), TransformerEmbedder):
        embedder.backbone.store_vectors(study, lasting=True)
    if passages is None:
        if training.trainer._validation_data_loader is None:
            raise ConfigurationError("the config has no validation_data_path, so give --data")
        passages = list(map(passage_of, training.trainer._validation_data_loader.iter_instances()))
    training.run()
    answers = MultipleChoicePredictor(training.model, None).answer_all(passages)
    keys = [question.answer for passage in passages for question in passage.questions]
    return [answer["index"] == key for answer, key in zip(answers, keys, strict=True)]


def compare(marks: Marks, reference: Marks) -> dict[str, Any]:
    """The difference's margin counts both the draw of the questions and that of the seeds."""
    by_seed = [
        [own - other for own, other in zip(*pair, strict=True)] for pair in zip(marks, reference, strict=True)
    ]
    difference, over_questions = mean_and_margin(list(map(fmean, zip(*by_seed, strict=True))))
    seed_means = list(map(fmean, by_seed))
    over_seeds = 1.96 * (variance(seed_means) / len(seed_means)) ** 0.5 if len(seed_means) > 1 else 0.0
    accuracy, margin = mean_and_margin(list(map(fmean, zip(*marks, strict=True))))
    return {
        "accuracy": accuracy,
        "accuracy_margin": margin,
        "by_seed": list(map(fmean, marks)),
        "difference": difference,
        "difference_margin": (over_questions**2 + over_seeds**2) ** 0.5,
    }
