"""Temperature scaling (Guo et al. 2017) on the validation questions, and a run's learning curves."""

import json
from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path
from typing import Any

import torch
from allennlp.training import GradientDescentTrainer, TrainerCallback
from more_itertools import divide, flatten
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from dcmn_plugin._host.devices import over_workers
from dcmn_plugin.data import Passage, Question
from dcmn_plugin.models.answering import questions_of
from dcmn_plugin.storage.whole_files import write_whole

# The spread of a normal prior on the logarithm. Without one, a few right answers would drive it to zero.
PRIOR_DEVIATION = 0.5
TEMPERATURES = torch.logspace(-1.5, 1.5, 301)

Keyed = tuple[Tensor, int]


def fit_temperature(keyed: list[Keyed]) -> float:
    """`keyed` has each question's logits and key."""
    prior = (TEMPERATURES.log() / PRIOR_DEVIATION).square() / 2
    return float(TEMPERATURES[(_total_losses(keyed, TEMPERATURES) + prior).argmin()])


def _total_losses(keyed: list[Keyed], temperatures: Iterable[Tensor]) -> Tensor:
    logits = pad_sequence([each for each, _ in keyed], batch_first=True, padding_value=-torch.inf)
    keys = torch.tensor([key for _, key in keyed])
    return torch.stack([cross_entropy(logits / each, keys, reduction="sum") for each in temperatures])


class BatchWatcher(TrainerCallback):
    """Is told of each batch in training, and of each question in validation that has a key."""

    def on_trained(self, batch_outputs: list[dict[str, Any]]) -> None:
        pass

    def on_validated(self, passage: Passage, question: Question, logits: Tensor, key: int) -> None:
        pass

    def on_batch(
        self,
        trainer: Any,
        batch_inputs: Any,
        batch_outputs: Any,
        *unused: Any,
        is_training: bool,
        **more: Any,
    ) -> None:
        if is_training:
            return self.on_trained(batch_outputs)
        for outputs in filter(lambda each: "logits" in each, batch_outputs):
            asked = questions_of(outputs["passages"])
            for (passage, question), logits in zip(asked, outputs["logits"].cpu(), strict=True):
                if question.answer is not None:
                    self.on_validated(passage, question, logits[: len(question.options)], question.answer)


@TrainerCallback.register("calibrate")
class Calibrate(BatchWatcher):
    """Fits after every epoch, because AllenNLP has saved the best weights by the time that training ends.

    It adds the metric `calibrated_loss`, which does not rise when a model only grows too sure of itself.
    """

    def __init__(self, serialization_dir: str) -> None:
        super().__init__(serialization_dir)
        self._keyed: list[Keyed] = []

    def on_validated(self, passage: Passage, question: Question, logits: Tensor, key: int) -> None:
        self._keyed.append((logits, key))

    def after_validation(self, trainer: GradientDescentTrainer) -> None:
        keyed, self._keyed = list(flatten(over_workers(self._keyed))), []
        if keyed:
            temperature = trainer.model.temperature.fill_(fit_temperature(keyed)).cpu()
            loss = float(_total_losses(keyed, [temperature])) / len(keyed)
            trainer.model.pending_metrics = {"calibrated_loss": loss}


MOST_POINTS = 30
CURVES_FILE = "curves.json"

# How many training questions had been seen, and a figure.
Point = tuple[int, float]


@TrainerCallback.register("learning_curve")
class LearningCurve(BatchWatcher):
    """Follows the loss within an epoch too, since a recipe may have only one."""

    def __init__(self, serialization_dir: str) -> None:
        super().__init__(serialization_dir)
        self._batches: list[tuple[int, float]] = []
        self._validated: list[Point] = []

    def on_trained(self, batch_outputs: list[dict[str, Any]]) -> None:
        own = [(int(each["questions"]), each["loss"].item()) for each in batch_outputs if "loss" in each]
        self._batches += flatten(over_workers(own))

    def on_epoch(self, trainer: GradientDescentTrainer, metrics: dict[str, Any], **kwargs: Any) -> None:
        if trainer._should_validate_this_epoch and "validation_accuracy" in metrics:
            seen = sum(count for count, _ in self._batches)
            self._validated.append((seen, round(metrics["validation_accuracy"], 4)))

    def on_end(self, trainer: GradientDescentTrainer, is_primary: bool = True, **kwargs: Any) -> None:
        if is_primary:
            write_whole(Path(self.serialization_dir, CURVES_FILE), json.dumps(self.curves()))

    def state_dict(self) -> dict[str, Any]:
        return {"batches": self._batches, "validated": self._validated}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._batches, self._validated = state_dict["batches"], state_dict["validated"]

    def curves(self) -> dict[str, list[Point]]:
        """A point of the loss is its mean over the questions since the point before."""
        stretches = list(filter(None, map(list, divide(MOST_POINTS, self._batches))))
        counts = [sum(count for count, _ in each) for each in stretches]
        losses = [
            round(sum(count * loss for count, loss in each) / total, 4)
            for each, total in zip(stretches, counts, strict=True)
        ]
        return {
            "training_loss": list(zip(accumulate(counts), losses, strict=True)),
            "validation_accuracy": self._validated,
        }
