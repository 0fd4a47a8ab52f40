"""Makes an optimizer's groups mean the same with one worker as with several, and refuses idle ones."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from allennlp.common import Lazy
from allennlp.common.checks import ConfigurationError

from dcmn_plugin._host.migration import migrate_groups


def grouped_optimizer(model: torch.nn.Module, optimizer: Lazy, no_grad: Sequence[str], strict: bool) -> Lazy:
    """AllenNLP matches names after DDP has put `module.` before them, when it is also too late to freeze."""
    is_only_named = isinstance(optimizer._params, str)
    groups = [] if is_only_named else optimizer._params.as_dict(quiet=True).get("parameter_groups") or []
    trainable = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    for patterns, settings, *_ in [*groups, (no_grad, None)]:
        named = [w for name, w in model.named_parameters() if any(re.search(each, name) for each in patterns)]
        if strict and not named and settings is not None:
            raise ConfigurationError(f"no weight's name matches the parameter group {patterns}; remove it")
        if settings is None or settings.get("requires_grad") is False:
            torch.nn.ParameterList(named).requires_grad_(False)

    def construct(**unused: Any) -> torch.optim.Optimizer:
        built = optimizer.construct(
            model_parameters=[each for each in trainable.items() if each[1].requires_grad]
        )
        if groups:
            built.register_load_state_dict_pre_hook(partial(migrate_groups, list(trainable.values())))
        return built

    return Lazy(construct)
