from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from queue import SimpleQueue

from allennlp.common import Tqdm
from allennlp.common.util import JsonDict
from allennlp.data import Instance
from allennlp.predictors import Predictor

from dcmn_plugin.answering.journal import Journal
from dcmn_plugin.answering.planner import answer_in_order
from dcmn_plugin.data import Passage, PassageReader
from dcmn_plugin.data.readers import parse_passage, passage_of, to_instance
from dcmn_plugin.data.text_fields import with_row_first
from dcmn_plugin.models import AnsweringModel, MultipleChoiceModel, Scored

DEFAULT_BATCH_SIZE = 16
BATCHES_AHEAD = 64
_STATELESS_PACKAGES = {"dcmn_plugin", "torch", "transformers"}

# Entered around each batch, by a caller that shares the model with others.
Turn = Callable[[], AbstractContextManager]


@Predictor.register("multiple_choice")
class MultipleChoicePredictor(Predictor):
    """Takes the `multiple_choice` reader's lines, whichever reader the model was trained with.

    With a `journal`, it keeps its answers, and reuses those kept before.
    `copies` are the model again on other devices, and share its questions.
    """

    journal: Journal | None = None
    copies: Sequence[AnsweringModel] = ()

    def predict(self, passage: str, question: str, options: list[str]) -> JsonDict:
        """Answer one question. Returns what an output line holds for it under `answers`."""
        return self.predict_json({"passage": passage, "question": question, "options": options})["answers"][0]

    def predict_passages(
        self,
        passages: Iterable[Passage],
        batch_size: int | None = None,
        look_ahead: int | None = None,
        turn: Turn | None = None,
    ) -> Iterator[JsonDict]:
        """Yield an output line for each passage, in order, reading about `batch_size` questions at a time.

        Lines that repeat a passage within `look_ahead` questions share a batch. On bad input, every passage
        before it is answered before the `InputError` is raised.
        """
        return self._lines(map(self.checked, passages), batch_size, look_ahead, turn)

    def answer_all(
        self, passages: Sequence[Passage], task: str = "answering", quiet: bool = False
    ) -> list[JsonDict]:
        """An answer for each question, with a progress bar named `task`. Bad input is refused first."""
        lines = Tqdm.tqdm(self._lines(list(map(self.checked, passages))), task, len(passages), disable=quiet)
        return [answer for line in lines for answer in line["answers"]]

    def checked(self, passage: Passage) -> Passage:
        """Raise an `InputError` if the model cannot take the passage."""
        self._model.check(passage)
        return passage

    @property
    def at_once(self) -> int | None:
        """How many requests a served model keeps in flight. None for a model that computes here."""
        return self._model.scorer.at_once if isinstance(self._model, Scored) else None

    @property
    def is_stateless(self) -> bool:
        """Whether two threads may answer at once. A user's own part or hook may keep state between calls."""
        modules = list(self._model.modules())
        others = [
            getattr(each, name) for each in modules for name in ("layout", "scorer") if hasattr(each, name)
        ]
        packages = {type(part).__module__.partition(".")[0] for part in (self, *modules, *others)}
        is_hooked = any(module._forward_hooks or module._forward_pre_hooks for module in modules)
        return packages <= _STATELESS_PACKAGES and not is_hooked

    def _lines(
        self,
        passages: Iterable[Passage],
        batch_size: int | None = None,
        look_ahead: int | None = None,
        turn: Turn | None = None,
    ) -> Iterator[JsonDict]:
        on_cores = isinstance(self._model, MultipleChoiceModel) and self._model.temperature.is_cpu
        side_by_side = on_cores and not turn and self.is_stateless
        devices = 1 if turn or self.at_once else 1 + len(self.copies)
        batch_size = batch_size or self.at_once or DEFAULT_BATCH_SIZE
        idle: SimpleQueue[AnsweringModel] = SimpleQueue()
        for model in (self._model, *self.copies):
            idle.put(model)

        def read(batch: list[Passage]) -> list[JsonDict]:
            if devices == 1:
                return self._model.answer(batch)
            model = idle.get()
            try:
                return model.answer(batch)
            finally:
                idle.put(model)

        def answer(batch: list[Passage]) -> list[JsonDict]:
            with (turn or nullcontext)():
                return self.journal.answer(read, batch) if self.journal else read(batch)

        ahead = look_ahead or BATCHES_AHEAD * batch_size
        return answer_in_order(answer, passages, batch_size, ahead, side_by_side, devices, bool(self.at_once))

    def predict_instance(self, instance: Instance) -> JsonDict:
        return self.predict_batch_instance([instance])[0]

    def predict_batch_instance(self, instances: list[Instance]) -> list[JsonDict]:
        # The outputs are JSON already, and AllenNLP's `sanitize` would turn a null id into "None".
        if any(each.fields.keys() != {"passages"} for each in instances):  # a reader with fields of its own
            return self._model.forward_on_instances(instances)
        return list(self._lines([self.checked(passage_of(each)) for each in instances]))

    def _json_to_instance(self, json_dict: JsonDict) -> Instance:
        passage, reader = parse_passage(json_dict), self._dataset_reader
        if not (isinstance(reader, PassageReader) and reader.text_fields):
            return to_instance(passage)
        reader.apply_token_indexers(instance := reader.text_to_instance(passage))
        return instance

    def predictions_to_labeled_instances(self, instance: Instance, outputs: JsonDict) -> list[Instance]:
        """One for each question. AllenNLP's interpreters explain the first row, here the chosen option's."""
        passage, labelled = passage_of(instance), []
        for question, answer in zip(passage.questions, outputs["answers"], strict=True):
            keyed = replace(passage, questions=(replace(question, answer=answer["index"]),))
            labelled.append(with_row_first(self._dataset_reader.text_to_instance(keyed), answer["index"]))
        return labelled
