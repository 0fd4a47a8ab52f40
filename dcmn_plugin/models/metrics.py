import re
import unicodedata
from collections import Counter

from dcmn_plugin._host.workers import over_workers
from dcmn_plugin.data import Passage, Question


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
