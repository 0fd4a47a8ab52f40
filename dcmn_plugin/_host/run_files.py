"""Makes a run's checkpoints and other files appear whole, whether a kill or a full disk comes between."""

import functools
import math
import os
import shutil
import tarfile
import time
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from allennlp.commands import train
from allennlp.common import util
from allennlp.common.util import is_distributed
from allennlp.models import archival
from allennlp.training import Checkpointer, Trainer, gradient_descent_trainer

from dcmn_plugin.storage.checksums import check_weights
from dcmn_plugin.storage.whole_files import whole_file

# Where best.th is partial, training leaves the whole weights under this name until they are archived.
WHOLE_WEIGHTS = "whole_best.th"


def save_whole(state: Any, path: str | Path) -> None:
    """`path` gets all of `state`, or stays as it was."""
    with whole_file(path) as partial, partial.open("wb") as file:
        torch.save(state, file)


@Checkpointer.register("default", exist_ok=True)
class DurableCheckpointer(Checkpointer):
    def __init__(
        self, serialization_dir: str, save_every_num_seconds: float | None = None, **kwargs: Any
    ) -> None:
        super().__init__(serialization_dir, **kwargs)
        self._interval = save_every_num_seconds

    def maybe_save_checkpoint(
        self, trainer: Trainer, num_epochs_completed: int, num_batches_in_epoch_completed: int
    ) -> bool:
        if self._interval is not None:
            # Workers must save together, so all go by the first one's clock.
            is_due = [time.time() - self._last_save_time >= self._interval]
            if is_distributed():
                torch.distributed.broadcast_object_list(is_due)
            self._save_every_num_seconds = -math.inf if is_due[0] else None
        return super().maybe_save_checkpoint(trainer, num_epochs_completed, num_batches_in_epoch_completed)

    def save_checkpoint(self, trainer: Trainer) -> None:
        state = trainer.get_checkpoint_state()
        if state is None:  # another worker writes it
            self._last_save_num_epochs_completed = trainer._epochs_completed
            self._last_save_num_batches_in_epoch_completed = trainer._batches_in_epoch_completed
            return
        moment = state.trainer_state["epochs_completed"], state.trainer_state["batches_in_epoch_completed"]
        # A checkpoint is found by its weights, so they come last.
        save_whole(state.trainer_state, self._training_state_path(*moment))
        save_whole(state.model_state, self._model_state_path(*moment))
        # Finding both files there, AllenNLP only removes the old ones.
        super().save_checkpoint(SimpleNamespace(get_checkpoint_state=lambda: state))

    def load_checkpoint(self) -> Any:
        for path in self.find_latest_checkpoint() or ():
            check_weights(path)
        return super().load_checkpoint()

    def _remove_checkpoint(self, epochs_completed: int, batches_in_epoch_completed: int) -> None:
        """AllenNLP's pattern for batch 10 also matches batch 100."""
        for kind in ("model_state", "training_state"):
            stem = f"{kind}_e{epochs_completed}_b{batches_in_epoch_completed}"
            for pattern in (f"{stem}.th", f"{stem}_w*.th"):
                for path in Path(self._serialization_dir).glob(pattern):
                    path.unlink()


_stock_dump_metrics = util.dump_metrics


def write_run_files_whole() -> None:
    vars(train).update(archive_model=_archive_model)
    # Weights shrink by less than a tenth, for which packing and unpacking take many times as long.
    vars(archival).update(tarfile=SimpleNamespace(open=functools.partial(tarfile.open, compresslevel=0)))
    vars(util).update(dump_metrics=_dump_metrics)
    vars(gradient_descent_trainer).update(hardlink_or_copy=_link_or_copy)


def _archive_model(serialization_dir: str | os.PathLike, **options: Any) -> None:
    if (whole := Path(serialization_dir, WHOLE_WEIGHTS)).exists():
        options["weights"] = WHOLE_WEIGHTS
    with whole_file(Path(serialization_dir, "model.tar.gz")) as unfinished:
        archival.archive_model(serialization_dir, archive_path=unfinished, **options)
    whole.unlink(missing_ok=True)


def _dump_metrics(file_path: str | None, metrics: dict[str, Any], log: bool = False) -> None:
    with whole_file(file_path or os.devnull) as partial:
        _stock_dump_metrics(str(partial), metrics, log)


def _link_or_copy(source: str, target: str) -> None:
    """AllenNLP knows only two of the errors by which a disk says that it has no links."""
    try:
        os.link(source, target)
    except OSError:
        with whole_file(target) as partial:
            shutil.copyfile(source, partial)
