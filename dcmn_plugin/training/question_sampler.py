import random
from collections.abc import Iterable, Sequence

from allennlp.data import Instance
from allennlp.data.samplers import BatchSampler
from more_itertools import divide, flatten, split_when

from dcmn_plugin.data import Passage
from dcmn_plugin.data.batching import by_passage
from dcmn_plugin.data.readers import passage_of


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
