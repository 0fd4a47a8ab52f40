"""The calls that Python programs, the commands and the server share."""

import os
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import islice, product
from typing import Any

from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader
from allennlp.models.archival import load_archive

from dcmn_plugin._host.devices import chosen_devices
from dcmn_plugin.answering import MultipleChoicePredictor
from dcmn_plugin.answering.evaluation import evaluate
from dcmn_plugin.audit.audited import Audited, audit
from dcmn_plugin.audit.dismissals import Dismissals, dismissals_in, rows_read
from dcmn_plugin.audit.labels import OwnLabels
from dcmn_plugin.audit.readings import Answerer, read_questions
from dcmn_plugin.data import Note, Passage
from dcmn_plugin.data.readers import AutoReader, PassageReader, passage_of
from dcmn_plugin.models import AnsweringModel

Data = str | os.PathLike | Iterable[Any]


class LoadedModel(MultipleChoicePredictor):
    """What `load` returns. `data` is a path, or rows: dicts, a DataFrame or a `datasets.Dataset`."""

    def evaluate(self, data: Data) -> dict[str, Any]:
        """The metrics that `allennlp evaluate` prints."""
        return evaluate(self, map(passage_of, AutoReader(self._dataset_reader).read(data)))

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
        earlier: Dismissals | None = None,
        notes: list[Note] | None = None,
    ) -> list[Audited]:
        """The audit. `ask` takes the place of this model's `answer_all`.

        Rows of an audit's workbook bring their own dismissals, which override the `earlier` ones.
        """
        dismissals = (earlier or {}) | dismissals_in(rows_read(passages), notes)
        # This model checks the passages before it answers any, unless it is asked one by one.
        for model, passage in product([*compared, self] if ask else compared, passages):
            model.checked(passage)
        readings = read_questions(
            passages, ask or partial(self.answer_all, quiet=quiet), self._model.follows_prompts
        )
        others = [model.answer_all(passages, "second model", quiet) for model in compared]
        return audit(passages, readings, others, labels, dismissals)

    def reader(self, **settings: Any) -> AutoReader:
        """It suits each file, and prefers the model's own. `settings` are those of the `auto` reader."""
        return AutoReader(self._dataset_reader, max_instances=self._dataset_reader.max_instances, **settings)

    def read(
        self, data: Any, reader: DatasetReader | None = None, notes: list[Note] | None = None
    ) -> Iterable[Passage]:
        """As the audit reads: an unusable key is kept, to be flagged. `notes` gets the reader's."""
        reader = reader or self.reader()
        if not isinstance(reader, PassageReader):
            return map(passage_of, reader.read(data))
        reader.keep_bad_keys = True
        return islice(reader.read_passages(data, notes), reader.max_instances)


def load(model: str | os.PathLike, cuda_device: int | Sequence[int] | None = None) -> LoadedModel:
    """`model` is `fast`, `accurate`, a path, an instruction-tuned model's name, or a server's `[NAME@]URL`.

    With no `cuda_device` it takes the first GPU, if there is one. -1 is the CPU. Several share the questions.
    """
    first, *others = (load_archive(model, device) for device in chosen_devices(cuda_device))
    if not isinstance(first.model, AnsweringModel):
        raise ConfigurationError(f"{model} is not a model that answers questions with options")
    loaded = LoadedModel(first.model, first.validation_dataset_reader)
    loaded.copies = [archive.model for archive in others]
    return loaded
