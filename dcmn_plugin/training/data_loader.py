"""Deals questions into batches for training."""

import logging
import multiprocessing
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.common.util import is_distributed
from allennlp.data import DataLoader, DatasetReader, Instance
from allennlp.data.data_loaders import MultiProcessDataLoader
from allennlp.data.samplers import BatchSampler
from more_itertools import divide, flatten, split_when

from dcmn_plugin._host.devices import over_workers
from dcmn_plugin.data import InputError, Passage
from dcmn_plugin.data.batching import by_passage, slices
from dcmn_plugin.data.readers import passage_of, to_instance
from dcmn_plugin.training.worker_errors import unwrapping_worker_errors


class QuestionSampler(BatchSampler):
    """With `join_repeats`, lines that repeat a passage go into one batch, where it can be read once.

    `batch_count`, once set, replaces the number of batches that `batch_size` would give.
    """

    def __init__(
        self, batch_size: float, shuffle: bool, join_repeats: bool, sort_by_length: bool = False
    ) -> None:
        self._sort_by_length = sort_by_length
        self._batch_size = batch_size
        self._shuffle = shuffle
        self._join_repeats = join_repeats
        self.batch_count: int | None = None

    def get_batch_indices(self, instances: Sequence[Instance]) -> Iterable[list[int]]:
        batches = self._in_order(instances)
        if self._shuffle and self._sort_by_length:
            random.shuffle(batches)
        elif self._shuffle:
            # Deal the passages into the same numbers as before: schedules need a fixed count of batches.
            groups = list(flatten(batches))
            random.shuffle(groups)
            batches = [[groups.pop() for _ in batch] for batch in batches]
        return [list(flatten(batch)) for batch in batches]

    def get_num_batches(self, instances: Sequence[Instance]) -> int:
        return len(self._in_order(instances))

    def _in_order(self, instances: Sequence[Instance]) -> list[list[list[int]]]:
        """Batches of groups of instances."""
        passages = list(map(passage_of, instances))
        groups = self._groups(passages)
        if self._sort_by_length:
            groups.sort(key=lambda group: len(passages[group[0]].text))
        if self.batch_count is not None:
            # A worker with no questions takes its steps on a passage that has none.
            return [list(batch) for batch in divide(self.batch_count, groups or [[0]])]
        batches: dict[float, list[list[int]]] = {}
        seen = 0
        for group in groups:
            batches.setdefault(seen // self._batch_size, []).append(group)
            seen += sum(len(passages[index].questions) for index in group)
        return list(batches.values())

    def _groups(self, passages: list[Passage]) -> list[list[int]]:
        asked = [index for index, passage in enumerate(passages) if passage.questions]
        # Unshuffled, only neighbours join, so that predictions keep the file's order.
        runs = (
            [asked] if self._shuffle else split_when(asked, lambda a, b: passages[a].text != passages[b].text)
        )
        text = (lambda at: passages[at].text) if self._join_repeats else (lambda at: at)
        return [
            each
            for run in runs
            for each in by_passage(run, text, self._batch_size, lambda at: len(passages[at].questions))
        ]


logger = logging.getLogger(__name__)


@DataLoader.register("questions")
class QuestionDataLoader(MultiProcessDataLoader):
    """Batches of whole passages with `batch_size` questions on average. Every question needs its answer.

    Several workers share a batch, so `batch_size` is the whole step's.
    With `split_passages`, questions are dealt one by one, so that every batch has exactly that many.
    `sort_by_length` batches passages of like length, for a model that pads them.
    """

    _instances: list[Instance] | None
    _idle_workers = 0

    def __init__(
        self,
        reader: DatasetReader,
        data_path: Any,
        batch_size: int,
        shuffle: bool = False,
        split_passages: bool = False,
        sort_by_length: bool = False,
        **kwargs: Any,
    ) -> None:
        if batch_size < 1:
            raise ConfigurationError(f"batch_size must be at least 1, not {batch_size}")
        # AllenNLP's workers also wait on their pipes in a way that Windows lacks, however they are started.
        if "fork" not in multiprocessing.get_all_start_methods() and kwargs.pop("num_workers", 0):
            logger.warning("This system cannot run a data loader's workers, so num_workers is ignored")
        reader = _SingleQuestions(reader) if split_passages else reader
        workers = torch.distributed.get_world_size() if is_distributed() else 1
        if batch_size < workers:
            raise ConfigurationError(f"a batch_size of {batch_size} cannot be shared among {workers} workers")
        sampler = QuestionSampler(
            batch_size / workers, shuffle, join_repeats=not split_passages, sort_by_length=sort_by_length
        )
        super().__init__(reader, data_path, batch_sampler=sampler, **kwargs)
        if is_distributed() and self._instances is not None:
            # AllenNLP ends an epoch when the first worker runs out, and drops what the others have left.
            counts = over_workers(sampler.get_num_batches(self._instances))
            sampler.batch_count, self._idle_workers = max(1, min(counts)), counts.count(0)
            self._instances = self._instances or [to_instance(Passage("", ()))]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """Scoring takes a heavy batch in slices. A training step, and workers in step, need it whole."""
        if self._idle_workers and torch.is_grad_enabled():
            raise ConfigurationError(
                f"the training data has too few passages: {self._idle_workers} of the workers would have "
                "no question; use fewer workers in distributed.cuda_devices"
            )
        for batch in super().__iter__():
            if torch.is_grad_enabled() or is_distributed() or batch.keys() != {"passages"}:
                yield batch
            else:
                yield from ({"passages": list(part.values())} for part in slices(batch["passages"]))

    def iter_instances(self) -> Iterator[Instance]:
        with unwrapping_worker_errors():
            for instance in super().iter_instances():
                require_answers(passage_of(instance))
                yield instance


def require_answers(passage: Passage) -> None:
    for number, question in enumerate(passage.questions, 1):
        if question.answer is None:
            cause = f"question {number} has no answer; only `allennlp predict` takes such questions"
            raise InputError(cause, passage.source)


class _SingleQuestions(DatasetReader):
    def __init__(self, reader: DatasetReader) -> None:
        super().__init__(manual_distributed_sharding=True)  # `reader` takes its worker's share
        self._reader = reader

    def apply_token_indexers(self, instance: Instance) -> None:
        self._reader.apply_token_indexers(instance)

    def _read(self, file_path: Any) -> Iterator[Instance]:
        for passage in map(passage_of, self._reader.read(file_path)):
            require_answers(passage)
            for question in passage.questions:
                yield self._reader.text_to_instance(replace(passage, questions=(question,)))
