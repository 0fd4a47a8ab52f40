import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from allennlp.common.checks import ConfigurationError
from allennlp.data import DataLoader, DatasetReader, Instance
from allennlp.data.data_loaders import MultiProcessDataLoader
from allennlp.data.samplers import BatchSampler

from dcmn_plugin.data import InputError, Passage
from dcmn_plugin.data.readers import passage_of, to_instance


@DataLoader.register("questions")
class QuestionDataLoader(MultiProcessDataLoader):
    """Batches of whole passages with `batch_size` questions on average. Every question needs its answer.

    With `split_passages`, questions are dealt one by one, so that every batch has exactly that many.
    """

    def __init__(
        self,
        reader: DatasetReader,
        data_path: Any,
        batch_size: int,
        shuffle: bool = False,
        split_passages: bool = False,
        **kwargs: Any,
    ) -> None:
        if batch_size < 1:
            raise ConfigurationError(f"batch_size must be at least 1, not {batch_size}")
        reader = _SingleQuestions(reader) if split_passages else reader
        super().__init__(reader, data_path, batch_sampler=_QuestionSampler(batch_size, shuffle), **kwargs)

    def iter_instances(self) -> Iterator[Instance]:
        for instance in super().iter_instances():
            _require_answers(passage_of(instance))
            yield instance


def _require_answers(passage: Passage) -> None:
    for number, question in enumerate(passage.questions, 1):
        if question.answer is None:
            cause = f"question {number} has no answer; only `allennlp predict` takes such questions"
            raise InputError(cause, passage.source)


class _SingleQuestions(DatasetReader):
    def __init__(self, reader: DatasetReader) -> None:
        super().__init__(manual_distributed_sharding=True)  # `reader` takes its worker's share
        self._reader = reader

    def _read(self, file_path: Any) -> Iterator[Instance]:
        for passage in map(passage_of, self._reader.read(file_path)):
            _require_answers(passage)
            for question in passage.questions:
                yield to_instance(replace(passage, questions=(question,)))


class _QuestionSampler(BatchSampler):
    def __init__(self, batch_size: int, shuffle: bool) -> None:
        self._batch_size = batch_size
        self._shuffle = shuffle

    def get_batch_indices(self, instances: Sequence[Instance]) -> Iterable[list[int]]:
        batches = self._in_order(instances)
        if not self._shuffle:
            return batches
        # Deal the passages into the same numbers as before: schedules need a fixed count of batches.
        indices = [index for batch in batches for index in batch]
        random.shuffle(indices)
        return [[indices.pop() for _ in batch] for batch in batches]

    def get_num_batches(self, instances: Sequence[Instance]) -> int:
        return len(self._in_order(instances))

    def _in_order(self, instances: Sequence[Instance]) -> list[list[int]]:
        batches: dict[int, list[int]] = {}
        seen = 0
        for index, instance in enumerate(instances):
            if count := len(passage_of(instance).questions):
                batches.setdefault(seen // self._batch_size, []).append(index)
                seen += count
        return list(batches.values())
