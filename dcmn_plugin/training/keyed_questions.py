import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from allennlp.data import DatasetReader, Instance

from dcmn_plugin.data import InputError
from dcmn_plugin.data.found import counted, listed
from dcmn_plugin.data.readers import passage_of, to_instance

logger = logging.getLogger(__name__)


class KeyedQuestions(DatasetReader):
    """The questions of `reader` that can be scored. It names the rest, and refuses a set with no keys."""

    def __init__(self, reader: DatasetReader) -> None:
        super().__init__(manual_distributed_sharding=True, manual_multiprocess_sharding=True)
        self._reader = reader

    def _set_worker_info(self, info: Any) -> None:
        self._reader._set_worker_info(info)  # `reader` takes its worker's share

    def _read(self, file_path: Any) -> Iterator[Instance]:
        scored, keyless = 0, []
        for passage in map(passage_of, self._reader.read(file_path)):
            keyed = tuple(each for each in passage.questions if each.answer is not None)
            keyless += [each.source or passage.source for each in passage.questions if each.answer is None]
            scored += len(keyed)
            yield to_instance(replace(passage, questions=keyed))
        if keyless and not scored:
            cause = "question 1 has no answer, nor has any other; `allennlp predict` takes such questions"
            raise InputError(cause, keyless[0])
        if keyless:
            left_out = counted(len(keyless), "question")
            logger.warning(
                "scoring %d, and leaving out %s with no key: %s", scored, left_out, listed(keyless)
            )
