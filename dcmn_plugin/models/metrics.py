import re
import unicodedata
from collections import Counter
from typing import TypeVar

import torch.distributed as distributed
from allennlp.common.util import is_distributed

from dcmn_plugin.data import Passage, Question

Value = TypeVar("Value")


class GroupedAccuracy:
    """Counts right answers overall, and for each subset and question type."""

    def __init__(self) -> None:
        self._asked: Counter[str] = Counter()
        self._right: Counter[str] = Counter()

    def add(self, passage: Passage, question: Question, choice: int) -> None:
        names = {_metric_name(group or "") for group in ("", passage.subset, question.type)}
        self._asked.update(names)
        if choice == question.answer:
            self._right.update(names)

    def get_metrics(self, reset: bool) -> dict[str, float]:
        asked, right = self._asked, self._right
        if reset:
            asked, right = sum(over_workers(asked), Counter()), sum(over_workers(right), Counter())
            self._asked, self._right = Counter(), Counter()
        accuracies = {name: right[name] / asked[name] for name in sorted(asked)}
        return {"accuracy": 0.0, **accuracies, "questions": asked["accuracy"]}


def _metric_name(group: str) -> str:
    """`Main idea` and `main_idea.` are one group."""
    return "_".join(["accuracy", *re.findall(r"[\w-]+", unicodedata.normalize("NFKC", group).lower())])


def over_workers(value: Value) -> list[Value]:
    """Every worker's value. All of them must call this together."""
    if not is_distributed():
        return [value]
    gathered = [value] * distributed.get_world_size()
    distributed.all_gather_object(gathered, value)
    return gathered
