import logging
import multiprocessing
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.common.util import is_distributed
from allennlp.data import DataLoader, DatasetReader, Instance
from allennlp.data.data_loaders import MultiProcessDataLoader

from dcmn_plugin._host.workers import over_workers
from dcmn_plugin.data import InputError, Passage
from dcmn_plugin.data.readers import passage_of, to_instance
from dcmn_plugin.data.slices import slices
from dcmn_plugin.training.question_sampler import QuestionSampler
from dcmn_plugin.training.worker_errors import unwrapping_worker_errors

logger = logging.getLogger(__name__)


@DataLoader.register("questions")
class QuestionDataLoader(MultiProcessDataLoader):
    """Batches of whole passages with `batch_size` questions on average. Every question needs its answer.

    Several workers share a batch, so `batch_size` is the whole step's.
    With `split_passages`, questions are dealt one by one, so that every batch has exactly that many.
    `sort_by_length` batches passages of like length, for a model that pads them.
    """

    _instances: list[Instance] | None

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
            sampler.batch_count = max(1, min(counts))
            self._instances = self._instances or [to_instance(Passage("", ()))]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """Scoring takes a heavy batch in slices. A training step, and workers in step, need it whole."""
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

    def _read(self, file_path: Any) -> Iterator[Instance]:
        for passage in map(passage_of, self._reader.read(file_path)):
            require_answers(passage)
            for question in passage.questions:
                yield to_instance(replace(passage, questions=(question,)))
