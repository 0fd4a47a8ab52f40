"""Beginning one model's training with another's weights."""

import logging
from collections.abc import Iterable
from itertools import filterfalse

import torch
from allennlp.common.checks import ConfigurationError
from torch import Tensor

from dcmn_plugin._host.archives import config_without_weights, model_folder, read_whole_weights
from dcmn_plugin.backbones.adapters import is_adapter

logger = logging.getLogger(__name__)

_ENCODER = "embedder.encoder."


def read_weights(archive: str) -> dict[str, Tensor]:
    try:
        if config_without_weights(archive):
            raise ConfigurationError(f"{archive} was never trained; build on it with dcmn.over(...)")
        with model_folder(archive) as folder:
            return read_whole_weights(folder)
    except FileNotFoundError:
        raise ConfigurationError(
            f"start_from: there is no trained model at {archive}. Train that one first, or start from the "
            "pretrained encoder alone with -o '{\"model.start_from\": null}'"
        ) from None
    except ConfigurationError as error:
        raise ConfigurationError(f"start_from: {error}") from None


def copy_weights(weights: dict[str, Tensor], model: torch.nn.Module, archive: str) -> None:
    """The encoders must match. A part that is new, or has another size, keeps its fresh weights."""
    own = model.state_dict()
    # An adapter renames the matrix beside it, and may be new.
    renamed = {name.replace(".base_layer.", "."): name for name in own}
    weights = {renamed.get(name, name): each for name, each in weights.items()}
    if any(is_adapter(name) and name not in own for name in weights):
        raise ConfigurationError(f"start_from: {archive} has adapters that this model lacks; use its lora")
    fitting = {name for name in own.keys() & weights.keys() if own[name].shape == weights[name].shape}
    differing = (own.keys() | weights.keys()) - fitting
    if any(name.startswith(_ENCODER) and (name in weights or not is_adapter(name)) for name in differing):
        raise ConfigurationError(
            f"start_from: {archive} has another encoder; use its model_name and any lora"
        )
    model.load_state_dict({name: weights[name] for name in fitting}, strict=False)
    if fresh := _parts(filterfalse(is_adapter, own.keys() - fitting)):
        logger.warning("%s lacks weights that fit %s, which start afresh", archive, fresh)
    if unused := _parts(weights.keys() - own.keys()):
        logger.warning("%s has weights for %s that this model does not use", archive, unused)


def _parts(weight_names: Iterable[str]) -> str:
    return ", ".join(sorted({name.removeprefix("embedder.").split(".")[0] for name in weight_names}))
