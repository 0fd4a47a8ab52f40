"""Lets a ready model's name, a config, a server or a published model stand wherever an archive can."""

import json
import os
import re
from pathlib import Path

from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.common.params import parse_overrides
from allennlp.models import Model
from allennlp.models.archival import CONFIG_NAME

from dcmn_plugin.backbones.chat import check_chat_model
from dcmn_plugin.backbones.pretrained import SHARED_SETTINGS, fetch, load_config
from dcmn_plugin.backbones.readout import T5_TYPES
from dcmn_plugin.models.served.address import NamedByConfig, split_served
from dcmn_plugin.storage.checksums import damaged


def starter_root() -> Path:
    """Holds the shipped configs and samples. setup.py copies them into the package, unless it is editable."""
    package = Path(__file__).parents[1]
    return package / "_starter" if (package / "_starter").is_dir() else package.parent


READY_NAMES = ("fast", "accurate")
_HUB_NAME = re.compile(r"[A-Za-z0-9][\w.-]*/[\w.-]+", re.ASCII)
_FILE_ENDINGS = (".gz", ".tgz", ".tar", ".zip", ".th", ".json", ".jsonnet")


def ready_config(model: str) -> Params | None:
    """None if `model` is, or was meant to be, a trained one."""
    path, configs = Path(model), starter_root() / "training_configs"
    if served := split_served(model):
        return _served(*served, configs / "ready/served.jsonnet")
    if path.suffix == ".jsonnet" and path.is_file():
        if "url" in (scorer := _served_scorer(config := _untrained(path))):
            scorer["url"] = NamedByConfig(scorer["url"])
        return config
    if model in READY_NAMES and not path.exists():
        return _untrained(configs / "ready" / f"{model}.jsonnet")
    if (weights := path / "weights.th").is_file() and not weights.stat().st_size:
        if _needs_training(config := Params.from_file(path / CONFIG_NAME)):
            raise damaged(weights)
        return config  # as an ensemble holds a ready model
    if shared_folder(model) or not (_is_published_folder(path) or _is_hub_name(model)):
        return None
    name = str(path.resolve()) if path.exists() else model
    kind = "t5" if load_config(_fetch_usable(name)).model_type in T5_TYPES else "chat"
    return ready_recipe(f"published({json.dumps(name)}, '{kind}')")


def ready_recipe(call: str) -> Params:
    library = starter_root() / "training_configs/lib/ready.libsonnet"
    return Params(parse_overrides(f"(import {json.dumps(str(library))}).{call}"))


def shared_folder(model: str) -> Path | None:
    """None unless `model` is a folder that `allennlp share` wrote, or the hub's name for one."""
    folder = Path(_fetch_usable(model) if _is_hub_name(model) else model)
    return folder if os.path.isfile(folder / SHARED_SETTINGS) else None


def _fetch_usable(name: str) -> str:
    def check(folder: str) -> None:
        if not (Path(folder, SHARED_SETTINGS).exists() or load_config(folder).model_type in T5_TYPES):
            check_chat_model(folder, name)

    return fetch(name, check)


def _served(name: str | None, url: str, shipped: Path) -> Params:
    """`name` is the server's for the model, or a config's path."""
    own = Path(name) if name and name.endswith(".jsonnet") else None
    if not (scorer := _served_scorer(config := _untrained(own or shipped))):
        raise ConfigurationError(f"{own} has no served scorer, so it takes no server")
    scorer.update({"url": url} if own else {"url": url, "model_name": name})
    return config


def _served_scorer(config: Params) -> dict:
    scorer = config.params["model"].get("scorer")
    return scorer if isinstance(scorer, dict) and scorer.get("type") == "served" else {}


def _untrained(path: Path) -> Params:
    if _needs_training(config := Params.from_file(path)):
        raise ConfigurationError(f"{path} must be trained first: allennlp train {path} -s runs/{path.stem}")
    return config


def _needs_training(config: Params) -> bool:
    kind = config.as_dict(quiet=True).get("model", {}).get("type")
    return not kind or getattr(Model.resolve_class_name(kind)[0], "needs_training", True)


def _is_published_folder(path: Path) -> bool:
    try:
        return "model_type" in json.loads((path / "config.json").read_bytes())
    except (OSError, ValueError, TypeError):
        return False


def _is_hub_name(model: str) -> bool:
    """`runs/mispelt` has the form of one, but is a path."""
    owner = model.partition("/")[0]
    is_path = os.path.exists(owner) or owner == "runs" or model.lower().endswith(_FILE_ENDINGS)
    return bool(_HUB_NAME.fullmatch(model)) and not is_path
