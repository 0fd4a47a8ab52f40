from itertools import accumulate
from typing import Any

from allennlp.training import GradientDescentTrainer, TrainerCallback
from more_itertools import divide

MOST_POINTS = 30

# How many training questions had been seen, and a figure.
Point = tuple[int, float]


class LearningCurve(TrainerCallback):
    """Follows the loss within an epoch too, since a recipe may have only one."""

    def __init__(self, serialization_dir: str) -> None:
        super().__init__(serialization_dir)
        self._batches: list[tuple[int, float]] = []
        self._validated: list[Point] = []

    def on_batch(
        self,
        trainer: GradientDescentTrainer,
        batch_inputs: Any,
        batch_outputs: Any,
        batch_metrics: dict[str, Any],
        epoch: int,
        batch_number: int,
        is_training: bool,
        **kwargs: Any,
    ) -> None:
        for outputs in batch_outputs if is_training else []:
            if "loss" in outputs:
                self._batches.append((int(outputs["questions"]), outputs["loss"].item()))

    def on_epoch(self, trainer: GradientDescentTrainer, metrics: dict[str, Any], **kwargs: Any) -> None:
        if "validation_accuracy" in metrics:
            seen = sum(count for count, _ in self._batches)
            self._validated.append((seen, round(metrics["validation_accuracy"], 4)))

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
