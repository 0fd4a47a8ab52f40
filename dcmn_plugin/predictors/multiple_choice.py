from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from allennlp.common import Tqdm
from allennlp.common.util import JsonDict
from allennlp.data import Instance
from allennlp.predictors import Predictor

from dcmn_plugin.data import Passage
from dcmn_plugin.data.readers import parse_passage, to_instance
from dcmn_plugin.predictors.batching import answer_in_order
from dcmn_plugin.predictors.journal import Journal
from dcmn_plugin.predictors.lanes import suits_lanes

DEFAULT_BATCH_SIZE = 16
BATCHES_AHEAD = 64


@Predictor.register("multiple_choice")
class MultipleChoicePredictor(Predictor):
    """Takes the `multiple_choice` reader's lines, whichever reader the model was trained with.

    With a `journal`, `predict_passages` and `answer_all` keep their answers, and reuse those kept before.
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
        answer = self._model.answer if in_lanes else self._answer_as_instances
        return answer_in_order(
            partial(self.journal.answer, answer) if self.journal else answer,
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
        return self._model.forward_on_instances(instances) if instances else []

    def _answer_as_instances(self, batch: list[Passage]) -> list[JsonDict]:
        return self.predict_batch_instance([*map(to_instance, batch)])

    def _json_to_instance(self, json_dict: JsonDict) -> Instance:
        return to_instance(parse_passage(json_dict))

    def _checked(self, passage: Passage) -> Passage:
        self._model.check(passage)
        return passage
