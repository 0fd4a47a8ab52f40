"""The calls that Python programs, the commands and the server share."""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from itertools import product
from typing import Any

import torch
from allennlp.common.checks import ConfigurationError, check_for_gpu
from allennlp.data import DatasetReader
from allennlp.models.archival import load_archive
from more_itertools import flatten

from dcmn_plugin.answering import MultipleChoicePredictor
from dcmn_plugin.answering.lanes import is_stateless
from dcmn_plugin.answering.predictor import DEFAULT_BATCH_SIZE
from dcmn_plugin.answering.scorecard import Scorecard
from dcmn_plugin.audit.audited import Audited, audit
from dcmn_plugin.audit.labels import OwnLabels
from dcmn_plugin.audit.readings import Answerer, read_questions
from dcmn_plugin.data import InputError, Passage
from dcmn_plugin.data.batching import fill
from dcmn_plugin.data.readers import AutoReader, PassageReader, passage_of
from dcmn_plugin.data.slices import slices
from dcmn_plugin.models import AnsweringModel
from dcmn_plugin.training.keyed_questions import KeyedQuestions

Data = str | os.PathLike | Iterable[Any]


class LoadedModel(MultipleChoicePredictor):
    """What `load` returns. `data` is a path, or rows: dicts, a DataFrame or a `datasets.Dataset`."""

    def evaluate(self, data: Data) -> dict[str, Any]:
        """The metrics that `allennlp evaluate` prints."""
        read = map(passage_of, KeyedQuestions(AutoReader(self._dataset_reader)).read(data))
        if not (passages := [self._checked(each) for each in read if each.questions]):
            raise InputError("there are no questions to evaluate")
        self._model.get_metrics(reset=True)  # earlier calls have been counted too
        loss, scorecard = 0.0, Scorecard()
        with torch.no_grad():
            batches = fill(passages, DEFAULT_BATCH_SIZE, lambda passage: len(passage.questions))
            for part in flatten(map(slices, batches)):
                outputs = self._model(list(part.values()))
                loss += float(outputs["loss"] * outputs["questions"])
                scorecard.add(outputs)
        metrics = self._model.get_metrics(reset=True)
        return metrics | {"loss": loss / metrics["questions"]} | scorecard.metrics()

    def audit(self, data: Data) -> list[dict[str, Any]]:
        """The lines that `allennlp audit` writes to questions.jsonl."""
        return [audited.to_json() for audited in self.examine(list(self.read(data)))]

    def examine(
        self,
        passages: list[Passage],
        compared: Sequence["LoadedModel"] = (),
        labels: OwnLabels | None = None,
        quiet: bool = True,
        ask: Answerer | None = None,
    ) -> list[Audited]:
        """The audit. `ask` takes the place of this model's `answer_all`."""
        for model, passage in product([self, *compared], passages):
            model.check(passage)
        readings = read_questions(
            passages, ask or partial(self.answer_all, quiet=quiet), self._model.starts_trained
        )
        others = [model.answer_all(passages, "second model", quiet) for model in compared]
        return list(audit(passages, readings, others, labels))

    def check(self, passage: Passage) -> None:
        """Raise an `InputError` if the model cannot take the passage."""
        self._checked(passage)

    @cached_property
    def is_stateless(self) -> bool:
        """Whether two threads may answer at once."""
        return is_stateless(self, self._model)

    def reader(self, **settings: Any) -> AutoReader:
        """It suits each file, and prefers the model's own. `settings` are those of the `auto` reader."""
        return AutoReader(self._dataset_reader, max_instances=self._dataset_reader.max_instances, **settings)

    def read(self, data: Data, reader: DatasetReader | None = None) -> Iterable[Passage]:
        """As the audit reads: an unusable key is kept, to be flagged."""
        reader = reader or self.reader()
        if isinstance(reader, PassageReader):
            reader.keep_bad_keys = True
        return map(passage_of, reader.read(data))


def load(model: str | os.PathLike, cuda_device: int | None = None) -> LoadedModel:
    """`model` is `fast`, `accurate`, a trained model's path, or an instruction-tuned model's name or folder.

    With no `cuda_device` it takes the first GPU, if there is one. -1 is the CPU.
    """
    if cuda_device is None:
        cuda_device = 0 if torch.cuda.is_available() else -1
    check_for_gpu(cuda_device)
    archive = load_archive(model, cuda_device)
    if not isinstance(archive.model, AnsweringModel):
        raise ConfigurationError(f"{model} is not a model that answers questions with options")
    return LoadedModel(archive.model, archive.validation_dataset_reader)
