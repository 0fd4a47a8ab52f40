"""Keeps the best epoch right when a callback, such as `should_validate_callback`, skips some validation."""

from allennlp.training import GradientDescentTrainer
from allennlp.training.metric_tracker import MetricTracker


def pass_over_epoch(tracker: MetricTracker) -> None:
    """The epoch is counted, and is not the best."""
    tracker._epoch_number += 1
    tracker._is_best_so_far = False


class SkippingTrainer(GradientDescentTrainer):
    """Callbacks set the next epoch's flag before AllenNLP has used this one's to save the best weights.

    So a new value waits in `_validation_is_wanted` until an epoch has trained.
    """

    _is_validating = True

    @property
    def _should_validate_this_epoch(self) -> bool:
        return self._is_validating

    @_should_validate_this_epoch.setter
    def _should_validate_this_epoch(self, is_wanted: bool) -> None:
        self._validation_is_wanted = is_wanted

    def _settle_validation(self, is_needed: bool) -> None:
        self._is_validating = is_needed or self._validation_is_wanted
        if not self._is_validating and self._validation_data_loader is not None:
            pass_over_epoch(self._metric_tracker)
