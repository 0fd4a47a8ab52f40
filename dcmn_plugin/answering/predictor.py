from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from allennlp.common import Tqdm
from allennlp.common.util import JsonDict
from allennlp.data import Instance
from allennlp.predictors import Predictor

from dcmn_plugin.answering.batching import answer_in_order
from dcmn_plugin.answering.journal import Journal
from dcmn_plugin.answering.lanes import suits_lanes
from dcmn_plugin.data import Passage
from dcmn_plugin.data.readers import parse_passage, passage_of, to_instance
from dcmn_plugin.data.slices import slices

DEFAULT_BATCH_SIZE = 16
BATCHES_AHEAD = 64


@Predictor.register("multiple_choice")
class MultipleChoicePredictor(Predictor):
    """Takes the `multiple_choice` reader's lines, whichever reader the model was trained with.

    With a `journal`, it keeps its answers, and reuses those kept before.
    """

    journal: Journal | None = None

    def predict(self, passage: str, question: str, options: list[str]) -> JsonDict:
        """Answer one question. Returns what an output line holds for it under `answers`."""
        return self.predict_json({"passage": passage, "question": question, "options": options})["answers"][0]

    def predict_passages(
        self, passages: Iterable[Passage], batch_size: int, look_ahead: int | None = None
    ) -> Iterator[JsonDict]:
        """Yield an output line for each passage, in order, reading about `batch_size` questions at a time.

        Lines that repeat a passage within `look_ahead` questions share a batch. On bad input, every passage
        before it is answered before the `InputError` is raised.
        """
        in_lanes = suits_lanes(self, self._model)
        return answer_in_order(
            partial(self._in_slices, self._model.answer)
            if in_lanes
            else lambda batch: self.predict_batch_instance([*map(to_instance, batch)]),
            map(self._checked, passages),
            batch_size,
            look_ahead or BATCHES_AHEAD * batch_size,
            side_by_side=in_lanes,
        )

    def answer_all(
        self, passages: Sequence[Passage], task: str = "answering", quiet: bool = False
    ) -> list[JsonDict]:
        """An answer for each question, with a progress bar named `task`. Bad input is refused first."""
        lines = self.predict_passages(list(map(self._checked, passages)), DEFAULT_BATCH_SIZE)
        return [
            answer
            for line in Tqdm.tqdm(lines, task, len(passages), disable=quiet)
            for answer in line["answers"]
        ]

    def predict_instance(self, instance: Instance) -> JsonDict:
        return self.predict_batch_instance([instance])[0]

    def predict_batch_instance(self, instances: list[Instance]) -> list[JsonDict]:
        # The outputs are JSON already, and AllenNLP's `sanitize` would turn a null id into "None".
        if any(each.fields.keys() != {"passages"} for each in instances):  # a reader with fields of its own
            return self._model.forward_on_instances(instances)
        passages = [self._checked(passage_of(each)) for each in instances]
        return self._in_slices(
            lambda part: self._model.forward_on_instances([*map(to_instance, part)]), passages
        )

    def _in_slices(
        self, answer: Callable[[list[Passage]], list[JsonDict]], batch: list[Passage]
    ) -> list[JsonDict]:
        lines: dict[int, JsonDict] = {}
        for part in slices(batch):
            passages = list(part.values())
            answered = self.journal.answer(answer, passages) if self.journal else answer(passages)
            for at, line in zip(part, answered, strict=True):
                if lines.setdefault(at, line) is not line:
                    lines[at]["answers"] += line["answers"]
        return list(lines.values())

    def _json_to_instance(self, json_dict: JsonDict) -> Instance:
        return to_instance(parse_passage(json_dict))

    def _checked(self, passage: Passage) -> Passage:
        self._model.check(passage)
        return passage
