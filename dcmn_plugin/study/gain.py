"""Says whether training helped, on the validation questions."""

import hashlib
import json
from pathlib import Path
from typing import Any

from allennlp.training import GradientDescentTrainer, TrainerCallback
from more_itertools import flatten
from torch import Tensor

from dcmn_plugin._host.devices import over_workers
from dcmn_plugin.answering.statistics import (
    Estimate,
    accuracy_interval,
    difference_interval,
    passage_numbers,
)
from dcmn_plugin.data import Passage, Question
from dcmn_plugin.storage.whole_files import write_whole
from dcmn_plugin.training.callbacks import BatchWatcher

GAIN_FILE = "gain.json"


@TrainerCallback.register("gain")
class Gain(BatchWatcher):
    """Compares the best epoch with epoch zero, question by question, where the model has an epoch zero."""

    def __init__(self, serialization_dir: str) -> None:
        super().__init__(serialization_dir)
        # A question's passage, its own text and whether it was answered rightly.
        self._answered: list[tuple[str, str, bool]] = []
        self._asked = ""
        self._passages: list[int] = []
        self._right: dict[int, list[bool]] = {}

    def on_validated(self, passage: Passage, question: Question, logits: Tensor, key: int) -> None:
        self._answered.append(
            (passage.text, repr((question.text, question.options)), int(logits.argmax()) == key)
        )

    def on_epoch(self, trainer: GradientDescentTrainer, metrics: Any, epoch: int, **kwargs: Any) -> None:
        # Sorted, since a loader may deal the questions in another order each time.
        answered, self._answered = sorted(flatten(over_workers(self._answered))), []
        if answered:
            asked = hashlib.sha256(ascii([each[:2] for each in answered]).encode()).hexdigest()
            if asked != self._asked:  # as with a loader's `batches_per_epoch`: nothing can be paired
                self._asked, self._right = asked, {}
            self._passages = passage_numbers(text for text, _, _ in answered)
            self._right[epoch] = [is_right for _, _, is_right in answered]

    def on_end(self, trainer: GradientDescentTrainer, is_primary: bool = True, **kwargs: Any) -> None:
        best = trainer._metric_tracker.best_epoch
        if not is_primary or best not in self._right:
            return
        figures = {"after": accuracy_interval(self._right[best], self._passages)}
        if getattr(trainer.model, "starts_trained", False) and 0 in self._right:
            figures["before"] = accuracy_interval(self._right[0], self._passages)
            figures["gain"] = difference_interval(self._right[0], self._right[best], self._passages)
        found = {name: each._asdict() for name, each in figures.items()}
        found_in = {"questions": len(self._passages), "best_epoch": best}
        write_whole(Path(self.serialization_dir, GAIN_FILE), json.dumps(found_in | found, indent=2))

    def state_dict(self) -> dict[str, Any]:
        return {"asked": self._asked, "passages": self._passages, "right": self._right}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._asked, self._passages, self._right = map(state_dict.__getitem__, ("asked", "passages", "right"))


def gain_figures(gain: dict[str, Any]) -> list[str]:
    """A line for each figure of a `GAIN_FILE`."""
    labels = {"before": "Before training", "after": "After training", "gain": "Difference"}
    return [
        f"{label}: {Estimate(**gain[name]).in_points(signed=name == 'gain')}"
        for name, label in labels.items()
        if name in gain
    ]


def advice(gain: dict[str, Any], trained: str) -> str:
    """Which model to use."""
    if "gain" not in gain:
        return f"Use {trained}. There is no figure from before training, so compare it with `fast` too."
    if gain["best_epoch"] == 0:
        return f"Training did not help, so {trained} holds the model as it began. Keep to the one you had."
    if gain["gain"]["mean"] <= 0:
        return "Training did not raise the accuracy. Keep to the model you had, or train on more questions."
    if gain["gain"]["low"] <= 0:
        return f"Training may have helped, but these questions are too few to be sure. Use {trained}."
    return f"Training helped. Use {trained}."
