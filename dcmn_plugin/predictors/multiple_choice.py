from collections.abc import Iterable, Iterator

from allennlp.common.util import JsonDict
from allennlp.data import Instance
from allennlp.predictors import Predictor

from dcmn_plugin.data import InputError, Passage
from dcmn_plugin.data.readers import parse_passage, to_instance


@Predictor.register("multiple_choice")
class MultipleChoicePredictor(Predictor):
    """Takes the `multiple_choice` reader's lines, whichever reader the model was trained with."""

    def predict(self, passage: str, question: str, options: list[str]) -> JsonDict:
        """Answer one question. Returns what an output line holds for it under `answers`."""
        return self.predict_json({"passage": passage, "question": question, "options": options})["answers"][0]

    def predict_passages(self, passages: Iterable[Passage], batch_size: int) -> Iterator[JsonDict]:
        """Yield an output line for each passage, reading about `batch_size` questions at a time.

        On bad input, every passage before it is answered before the `InputError` is raised.
        """
        for batch in self._batches(passages, batch_size):
            yield from self.predict_batch_instance([to_instance(passage) for passage in batch])

    def predict_instance(self, instance: Instance) -> JsonDict:
        return self.predict_batch_instance([instance])[0]

    def predict_batch_instance(self, instances: list[Instance]) -> list[JsonDict]:
        # The outputs are JSON already, and AllenNLP's `sanitize` would turn a null id into "None".
        return self._model.forward_on_instances(instances) if instances else []

    def _json_to_instance(self, json_dict: JsonDict) -> Instance:
        return to_instance(parse_passage(json_dict))

    def _batches(self, passages: Iterable[Passage], batch_size: int) -> Iterator[list[Passage]]:
        batch: list[Passage] = []
        try:
            for passage in passages:
                self._model.check(passage)
                batch.append(passage)
                if sum(len(each.questions) for each in batch) >= batch_size:
                    yield batch
                    batch = []
        except InputError:
            yield batch
            raise
        yield batch
