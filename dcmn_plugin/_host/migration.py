"""Brings what release 0.1.0 stored up to date as it is opened. `fixtures/` has a sample of each kind."""

import logging
from typing import Any

import torch
from allennlp.common import Params

logger = logging.getLogger(__name__)


def migrate_config(model: Params) -> None:
    """`model` is that part of an archive's, an export's or a stopped run's config."""
    embedder = model.params.get("embedder")
    layout = embedder.get("layout") if isinstance(embedder, dict) else None
    if isinstance(layout, dict) and layout.pop("kept_sentences", None):
        logger.warning(
            "kept_sentences is gone. This model keeps all its weights, but its upper layers now read the "
            "whole passage, so its answers will differ"
        )


def migrate_weights(model: torch.nn.Module, weights: dict[str, Any], prefix: str, *unused: object) -> None:
    """A hook for `load_state_dict`."""
    weights.setdefault(f"{prefix}temperature", torch.ones(()))  # they were never calibrated
    if f"{prefix}sentence_selector.pooling.weight" in weights:  # a bilinear selector did not start from eq. 2
        weights.setdefault(f"{prefix}sentence_selector.cosine_weight", torch.zeros(()))


def migrate_groups(
    order: list[torch.nn.Parameter], built: torch.optim.Optimizer, saved: dict[str, Any]
) -> None:
    """A distributed run was saved with all its weights, in this `order`, in the optimizer's last group."""
    pairs = list(zip(saved["param_groups"], built.param_groups, strict=False))
    if any(len(was["params"]) != len(now["params"]) for was, now in pairs):
        numbers = {weight: number for number, weight in enumerate(order)}
        saved["param_groups"] = [was | {"params": [numbers[w] for w in now["params"]]} for was, now in pairs]
        used = {number for group in saved["param_groups"] for number in group["params"]}
        saved["state"] = {number: each for number, each in saved["state"].items() if number in used}
