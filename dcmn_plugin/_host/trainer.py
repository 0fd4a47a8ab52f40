"""AllenNLP's trainer, such that a recovered run ends as an unbroken one would."""

import glob
import inspect
import logging
import os
import random
from collections.abc import Iterator
from contextlib import nullcontext
from copy import deepcopy
from functools import cached_property, wraps
from pathlib import Path
from typing import Any

import numpy
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import DataLoader
from allennlp.training import GradientDescentTrainer, NoOpTrainer, Trainer, TrainerCallback
from allennlp.training.trainer import TrainerCheckpoint
from torch.nn.parallel import DistributedDataParallel

from dcmn_plugin._host.devices import half_precision, half_type, over_workers
from dcmn_plugin._host.parameter_groups import grouped_optimizer
from dcmn_plugin._host.partial_weights import is_partial, leave_out, note_left_out, put_back
from dcmn_plugin._host.run_files import WHOLE_WEIGHTS, save_whole
from dcmn_plugin._host.skipped_epochs import SkippingTrainer

logger = logging.getLogger(__name__)


@Trainer.register("gradient_descent", constructor="from_partial_objects", exist_ok=True)
class RecoverableTrainer(SkippingTrainer):
    """`use_amp` means bf16, which also runs on a CPU. A card without it gets fp16 or float32."""

    _num_epochs: int
    _scaler: Any
    data_loader: DataLoader
    _best_model_filename: str | None

    def __init__(self, *args: Any, use_amp: bool = False, **kwargs: Any) -> None:
        # AllenNLP's trainer accepts any key, and ignores those that it does not know.
        for key in kwargs.keys() - inspect.signature(GradientDescentTrainer.__init__).parameters.keys():
            raise ConfigurationError(f"unknown key trainer.{key}")
        super().__init__(*args, **kwargs)
        self._in_half = use_amp
        parts = list(self.model.modules())
        self._allows_fp16 = all(getattr(each, "allows_fp16", True) for each in parts)
        needs_half = use_amp or any(getattr(each, "trains_in_half", False) for each in parts)
        if needs_half and half_type(self.cuda_device, self._allows_fp16) == torch.float16:
            self._scaler = torch.amp.GradScaler(self.cuda_device.type)
            self._callbacks.append(_ScaledBackward(self._serialization_dir))
        self._dealt: _DealtBatches | None = None
        # Epoch zero takes no steps, and so gives the untrained model its chance to be the best.
        self._has_epoch_zero = (
            getattr(self.model, "starts_trained", False) and self._validation_data_loader is not None
        )
        self._num_epochs += self._has_epoch_zero
        self._shuffling_at_epoch_start = _shuffling_state()
        self._recovered_randomness: dict[str, Any] | None = None

    @classmethod
    @wraps(GradientDescentTrainer.from_partial_objects.__func__)
    def from_partial_objects(cls, *args: Any, **kwargs: Any) -> Trainer:
        given = inspect.signature(super().from_partial_objects).bind(*args, **kwargs)
        given.apply_defaults()
        keys = given.arguments
        # A run that an earlier release began must be able to end, whatever its groups.
        is_new = not glob.glob("model_state*", root_dir=keys["serialization_dir"])
        keys["optimizer"] = grouped_optimizer(keys["model"], keys["optimizer"], keys["no_grad"] or [], is_new)
        return super().from_partial_objects(*given.args, **given.kwargs)

    def train(self) -> dict[str, Any]:
        _call_hooks(self.model, "before_training")
        logger.debug("The data's stamps are %s", self._data_stamps)  # now, before a streamed file can change
        try:
            metrics = super().train()
        except KeyboardInterrupt:  # after which AllenNLP archives the best weights too
            self._save_for_archive()
            raise
        self._save_for_archive()
        return metrics

    @cached_property
    def _left_out(self) -> torch.Tensor | None:
        """Checkpoints leave out the `pretrained_weights` of a model that the optimizer does not hold."""
        is_sharded = self._ddp_wrapped_model is not None and self._ddp_wrapped_model.is_sharded
        if is_sharded or not (self._serialization_dir and hasattr(self.model, "pretrained_weights")):
            return None
        held = {weight for group in self.optimizer.param_groups for weight in group["params"]}
        names = [name for name, weight in self.model.pretrained_weights().items() if weight not in held]
        return note_left_out(self.model.state_dict(), names) if names else None

    def _kept(self, state: dict[str, Any]) -> dict[str, Any]:
        return state if self._left_out is None else leave_out(state, self._left_out)

    def _save_for_archive(self) -> None:
        """From the weights in memory, since the files that they came from may be gone by now."""
        if not self._primary or self._left_out is None:
            return
        if is_partial(best := Path(self._serialization_dir, "best.th")):
            put_back(state := torch.load(best, map_location="cpu"), self.model.state_dict())
            save_whole(state, best.with_name(WHOLE_WEIGHTS))

    def batch_outputs(self, batch: Any, for_training: bool) -> dict[str, torch.Tensor]:
        ddp, dealt = self._pytorch_model, self._dealt
        # Workers need exchange gradients only for the last of the batches that make up a step.
        skips_sync = for_training and dealt is not None and dealt.are_in_step and batch is not dealt.latest
        with (
            ddp.no_sync() if skips_sync and isinstance(ddp, DistributedDataParallel) else nullcontext(),
            half_precision(self.cuda_device, self._allows_fp16, self._in_half and for_training),
        ):
            return super().batch_outputs(batch, for_training)

    @cached_property
    def _data_stamps(self) -> list[str]:
        """For a model that can tell whether its data is the same."""
        loaders = [each for each in (self.data_loader, self._validation_data_loader) if each is not None]
        stamp_of = getattr(self.model, "stamp_of", None)
        return [stamp_of(loader.iter_instances()) for loader in loaders] if stamp_of else []

    def get_checkpoint_state(self) -> TrainerCheckpoint | None:
        # Recovery deals the epoch's batches again and skips those done, so it needs the shuffling as it was.
        own = {
            **(self._shuffling_at_epoch_start if self._batches_in_epoch_completed else _shuffling_state()),
            "data": self._data_stamps,
            "validates": self._validation_is_wanted,
            "scaler": self._scaler and self._scaler.state_dict(),
            "torch": torch.get_rng_state(),
            "cuda": torch.cuda.get_rng_state(self.cuda_device) if self.cuda_device.type == "cuda" else None,
        }
        of_workers = [own] * self._world_size
        if self._distributed:
            torch.distributed.all_gather_object(of_workers, own)
        state = super().get_checkpoint_state()
        if state is None:
            return None
        return TrainerCheckpoint(
            self._kept(state.model_state), state.trainer_state | {"randomness": of_workers}
        )

    def _maybe_restore_checkpoint(self) -> None:
        super()._maybe_restore_checkpoint()
        latest = self._checkpointer and self._checkpointer.find_latest_checkpoint()
        if not latest:
            return
        if of_workers := torch.load(latest[1], map_location="cpu", mmap=True).get("randomness"):
            # A copy lets go of the file, which Windows could not otherwise remove.
            self._recovered_randomness = own = deepcopy(of_workers[self._rank])
            if self._scaler and own.get("scaler"):
                self._scaler.load_state_dict(own["scaler"])
            if any(over_workers(own.get("data", self._data_stamps) != self._data_stamps)):
                raise ConfigurationError(
                    "the training or validation data has changed since the checkpoint was written; "
                    "put it back as it was, or train afresh in another folder"
                )
        if self._metric_tracker.should_stop_early():
            self._num_epochs = self._start_after_epochs_completed
        if self._start_after_epochs_completed and not self._checkpointer.state_is_sharded:
            self._restore_best_weights()

    def _restore_best_weights(self) -> None:
        """AllenNLP writes best.th after the checkpoint, and the run may have died between the two."""
        self._best_model_filename = os.path.join(self._serialization_dir, "best.th")
        is_best = self._metric_tracker.is_best_so_far() and not self._start_after_batches_in_epoch_completed
        if not (is_best and self._primary):
            return
        if self._moving_average is not None:
            self._moving_average.assign_average_value()
        self._save_model_state(self._best_model_filename)
        if self._moving_average is not None:
            self._moving_average.restore()

    def _train_epoch(self, epoch: int) -> dict[str, float]:
        if epoch == 0 and self._has_epoch_zero:
            if not self._start_after_epochs_completed:
                for schedule in filter(None, [self._learning_rate_scheduler, self._momentum_scheduler]):
                    _skip_one_step(schedule)
                self._settle_validation(is_needed=True)
            return {}
        is_resumed = epoch == self._start_after_epochs_completed
        if is_resumed and self._recovered_randomness:
            _restore(self._recovered_randomness, self.cuda_device)
            self._validation_is_wanted = self._recovered_randomness.get("validates", True)
        self._shuffling_at_epoch_start = _shuffling_state()
        loader = self.data_loader
        self.data_loader = self._dealt = _DealtBatches(loader)
        try:
            metrics = super()._train_epoch(epoch)
        finally:
            self.data_loader = loader
        if is_resumed and "loss" not in metrics:
            # No batch was left, so AllenNLP did not tell the model that the epoch is over.
            self.model.get_metrics(reset=True)
        _call_hooks(self.model, "after_training_epoch")
        if epoch >= self._start_after_epochs_completed:
            self._settle_validation(is_needed=False)
        return metrics

    def _validation_loss(self, epoch: int) -> Any:
        """AllenNLP's `on_epoch` comes too late for a callback to add a metric that chooses the epoch."""
        losses = super()._validation_loss(epoch)
        for callback in self._callbacks:
            if hasattr(callback, "after_validation"):
                callback.after_validation(self)
        return losses

    def _save_model_state(self, path: str) -> None:
        save_whole(self._kept((self._ddp_wrapped_model or self.model).state_dict()), path)


class _DealtBatches:
    """A loader for one epoch. AllenNLP takes a whole step's batches first, so the `latest` ends the step."""

    def __init__(self, loader: DataLoader) -> None:
        self._loader, self.count = loader, 0
        self.latest: Any = None
        try:
            length = len(loader)
        except TypeError:  # a stream
            length = None
        # A worker that ran out early would wait for gradients that the others do not send.
        self.are_in_step = len(set(over_workers(length))) == 1 and length is not None

    def __len__(self) -> int:
        return len(self._loader)

    def __iter__(self) -> Iterator[Any]:
        for batch in self._loader:
            self.latest, self.count = batch, self.count + 1
            yield batch

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)


class _ScaledBackward(TrainerCallback):
    """AllenNLP's own forgets to divide a scaled loss among the batches of a step."""

    def on_backward(
        self, trainer: Any, batch_outputs: dict[str, torch.Tensor], backward_called: bool, **kwargs: Any
    ) -> bool:
        if not backward_called:
            batches = 1 + (trainer._dealt.count - 1) % trainer._num_gradient_accumulation_steps
            trainer._scaler.scale(batch_outputs["loss"] / batches).backward()
        return True


@Trainer.register("no_op", exist_ok=True)
class SavingTrainer(NoOpTrainer):
    def train(self) -> dict[str, Any]:
        _call_hooks(self.model, "before_training")
        return super().train()


def _call_hooks(model: torch.nn.Module, name: str) -> None:
    """Parts of a model may have these methods. Unlike a callback, they need no line in a config."""
    for module in model.modules():
        if hasattr(module, name):
            getattr(module, name)()


def _skip_one_step(schedule: Any) -> None:
    """AllenNLP steps a schedule after every epoch, with or without training in it."""
    schedule.step = lambda metric: delattr(schedule, "step")


def _shuffling_state() -> dict[str, Any]:
    name, keys, *rest = numpy.random.get_state()
    # A list, because an array could not be loaded without unpickling.
    return {"python": random.getstate(), "numpy": (name, numpy.asarray(keys).tolist(), *rest)}


def _restore(state: dict[str, Any], device: torch.device) -> None:
    random.setstate(state["python"])
    numpy.random.set_state(state["numpy"])
    torch.set_rng_state(state["torch"].clone())
    if state["cuda"] is not None and device.type == "cuda":
        torch.cuda.set_rng_state(state["cuda"].clone(), device)
