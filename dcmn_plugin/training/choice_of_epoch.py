"""Keeps a handful of validation questions from choosing a half-trained model."""

from typing import Any

from allennlp.training import GradientDescentTrainer, TrainerCallback

from dcmn_plugin._host.skipped_epochs import pass_over_epoch

ENOUGH_TO_CHOOSE = 50


@TrainerCallback.register("last_epoch_if_few")
class LastEpochIfFew(TrainerCallback):
    """With fewer than `ENOUGH_TO_CHOOSE` validation questions, only the last epoch competes with epoch zero.

    The others are still validated, for their metrics.
    """

    def on_start(self, trainer: GradientDescentTrainer, **kwargs: Any) -> None:
        tracker, add_metrics = trainer._metric_tracker, trainer._metric_tracker.add_metrics

        def add_or_pass_over(metrics: dict[str, float]) -> None:
            is_between = 0 < trainer._epochs_completed < trainer._num_epochs - 1
            if is_between and metrics["questions"] < ENOUGH_TO_CHOOSE:
                pass_over_epoch(tracker)
            else:
                add_metrics(metrics)

        tracker.add_metrics = add_or_pass_over
