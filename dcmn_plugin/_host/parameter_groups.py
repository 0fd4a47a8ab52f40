"""Makes an optimizer's groups mean the same with one worker as with several, and refuses idle ones."""

import re
from collections.abc import Sequence
from typing import Any

import torch
from allennlp.common import Lazy
from allennlp.common.checks import ConfigurationError

# Release 0.1.0's own configs have these, and users extend them with no linear head or a shallower encoder.
_MAY_BE_IDLE = {
    r"^linear_head\.",
    r"^embedder\.encoder\.transformer\.(?!(embeddings|encoder\.layer\.[0-2])\.)",
}


def grouped_optimizer(model: torch.nn.Module, optimizer: Lazy, no_grad: Sequence[str], strict: bool) -> Lazy:
    """AllenNLP matches names after DDP has put `module.` before them, when it is also too late to freeze."""
    groups = optimizer._params.as_dict(quiet=True).get("parameter_groups") or []
    trainable = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    for patterns, settings, *_ in [*groups, (no_grad, None)]:
        named = [w for name, w in model.named_parameters() if any(re.search(each, name) for each in patterns)]
        if strict and not named and settings is not None and not _MAY_BE_IDLE.intersection(patterns):
            raise ConfigurationError(f"no weight's name matches the parameter group {patterns}; remove it")
        if settings is None or settings.get("requires_grad") is False:
            torch.nn.ParameterList(named).requires_grad_(False)
    order = {weight: number for number, weight in enumerate(trainable.values())}

    def regroup(built: torch.optim.Optimizer, saved: dict[str, Any]) -> None:
        """Release 0.1.0 saved a distributed run with all its weights in the last group."""
        pairs = list(zip(saved["param_groups"], built.param_groups, strict=False))
        if any(len(was["params"]) != len(now["params"]) for was, now in pairs):
            saved["param_groups"] = [
                was | {"params": [order[w] for w in now["params"]]} for was, now in pairs
            ]
            used = {number for group in saved["param_groups"] for number in group["params"]}
            saved["state"] = {number: each for number, each in saved["state"].items() if number in used}

    def construct(**unused: Any) -> torch.optim.Optimizer:
        built = optimizer.construct(
            model_parameters=[each for each in trainable.items() if each[1].requires_grad]
        )
        if groups:
            built.register_load_state_dict_pre_hook(regroup)
        return built

    return Lazy(construct)
