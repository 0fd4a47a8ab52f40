"""The metrics that need a mark for each question: the accuracy's interval, and a paired comparison."""

from collections.abc import Hashable
from statistics import fmean
from typing import Any

from dcmn_plugin.answering.statistics import accuracy_interval, difference_interval, passage_label
from dcmn_plugin.models.answering import AnsweringModel, Outputs, questions_of


class Scorecard:
    """`rival` answers each batch as it comes, so the two are paired and no passage has to be kept."""

    def __init__(self, rival: AnsweringModel | None = None) -> None:
        self._rival = rival
        self._passages: list[Hashable] = []
        self._right: list[bool] = []
        self._rival_right: list[bool] = []

    def add(self, outputs: Outputs) -> None:
        """`outputs` are a model's, for one batch."""
        asked = questions_of(outputs["passages"])
        self._passages += [
            passage_label(each.text) for each, question in asked if question.answer is not None
        ]
        self._right += _marks(outputs)
        if self._rival is not None:
            self._rival_right += _marks(self._rival(outputs["passages"]))

    def metrics(self) -> dict[str, Any]:
        if not self._right:
            return {}
        metrics: dict[str, Any] = {"interval": accuracy_interval(self._right, self._passages).interval}
        if self._rival is not None:
            gain = difference_interval(self._right, self._rival_right, self._passages)
            accuracy = fmean(self._rival_right)
            metrics["compared"] = {"accuracy": accuracy, "difference": gain.mean, "interval": gain.interval}
        return metrics


def _marks(outputs: Outputs) -> list[bool]:
    if "logits" not in outputs:  # no passage of the batch has a question
        return []
    pairs = zip(outputs["asked"], outputs["logits"].argmax(dim=1).tolist(), strict=True)
    return [choice == question.answer for question, choice in pairs if question.answer is not None]
