"""Beginning one model's training with another's weights."""

import logging
import tarfile
import tempfile
from collections.abc import Iterable
from pathlib import Path

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.common.file_utils import cached_path
from allennlp.models.archival import get_weights_path
from torch import Tensor

logger = logging.getLogger(__name__)

_ARCHIVED_WEIGHTS = "weights.th"
_ENCODER = "embedder.encoder."


def read_weights(archive: str) -> dict[str, Tensor]:
    try:
        path = Path(cached_path(archive))
        if path.is_dir():
            return torch.load(get_weights_path(path), map_location="cpu", weights_only=True)
        with tarfile.open(path) as contents, tempfile.TemporaryDirectory() as folder:
            # Reading straight from the gzip stream would start it again at every seek.
            contents.extract(_ARCHIVED_WEIGHTS, folder, filter="data")
            return torch.load(Path(folder, _ARCHIVED_WEIGHTS), map_location="cpu", weights_only=True)
    except FileNotFoundError:
        raise ConfigurationError(
            f"start_from: there is no trained model at {archive}. Train that one first, or start from the "
            "pretrained encoder alone with -o '{\"model.start_from\": null}'"
        ) from None
    except (tarfile.TarError, EOFError, KeyError) as error:
        raise ConfigurationError(f"start_from: {archive} is not a whole model.tar.gz: {error}") from None


def copy_weights(weights: dict[str, Tensor], model: torch.nn.Module, archive: str) -> None:
    """The encoders must match. A part that is new, or has another size, keeps its fresh weights."""
    own = model.state_dict()
    fitting = {name for name in own.keys() & weights.keys() if own[name].shape == weights[name].shape}
    differing = (own.keys() | weights.keys()) - fitting
    if any(name.startswith(_ENCODER) for name in differing):
        raise ConfigurationError(f"start_from: {archive} has another encoder; use its model_name")
    model.load_state_dict({name: weights[name] for name in fitting}, strict=False)
    if fresh := _parts(own.keys() - fitting):
        logger.warning("%s lacks weights that fit %s, which start afresh", archive, fresh)
    if unused := _parts(weights.keys() - own.keys()):
        logger.warning("%s has weights for %s that this model does not use", archive, unused)


def _parts(weight_names: Iterable[str]) -> str:
    return ", ".join(sorted({name.removeprefix("embedder.").split(".")[0] for name in weight_names}))
