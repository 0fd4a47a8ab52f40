"""Makes the files that AllenNLP itself writes in a run's folder appear whole, on any kind of disk."""

import os
import shutil
from pathlib import Path
from typing import Any

from allennlp.commands import train
from allennlp.common import util
from allennlp.models import archival
from allennlp.training import gradient_descent_trainer

from dcmn_plugin._host.whole_files import whole_file

_stock_dump_metrics = util.dump_metrics


def write_run_files_whole() -> None:
    vars(train).update(archive_model=_archive_model)
    vars(util).update(dump_metrics=_dump_metrics)
    vars(gradient_descent_trainer).update(hardlink_or_copy=_link_or_copy)


def _archive_model(serialization_dir: str | os.PathLike, **options: Any) -> None:
    with whole_file(Path(serialization_dir, "model.tar.gz")) as partial:
        archival.archive_model(serialization_dir, archive_path=partial, **options)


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
