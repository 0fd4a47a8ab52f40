"""Opens a folder that `allennlp share` wrote. It may be a stranger's, so it is read as data alone."""

import json
import re
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from typing import Any

from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.common.meta import META_NAME, Meta
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.models.archival import CONFIG_NAME
from safetensors.torch import load_file

from dcmn_plugin._host.archives import registered_names_only
from dcmn_plugin._host.run_files import save_whole
from dcmn_plugin.backbones.adapters import NAME
from dcmn_plugin.backbones.pretrained import ADAPTER_WEIGHTS, OWN_WEIGHTS, SHARED_SETTINGS, fetch
from dcmn_plugin.backbones.readout import T5_TYPES
from dcmn_plugin.models.multiple_choice import MultipleChoiceModel
from dcmn_plugin.models.ready import ready_recipe
from dcmn_plugin.storage.checksums import damaged, file_hash

FORMAT_VERSION = 1
# These would have other files read or written, or other code run.
_REFUSED_KEYS = {"start_from", "initializer", "regularizer", "text_field_embedder", "encoder"}
_REFUSED_KEYS |= {"_pretrained", "saved_encoder", "serialization_dir"}


def published_name(model: Any, name: str) -> str | None:
    """What transformers calls a weight or a layer of the pretrained model. None for the head's."""
    found = re.fullmatch(r"embedder\.(?:encoder|backbone)\.transformer\.(.+)", name)
    return found and ("encoder." if model.embedder.config.model_type in T5_TYPES else "") + found[1]


def adapter_names(model: Any) -> dict[str, str]:
    """peft's name for each adapter's matrix, by ours."""
    own = [name for name in model.state_dict() if name.endswith(f".{NAME}.weight")]
    return {name: f"base_model.model.{published_name(model, name)}".replace(f".{NAME}.", ".") for name in own}


def build(settings: dict[str, Any], pretrained: str, run_folder: Path | None = None) -> Any:
    """The model as it was before training. `pretrained` is the folder of its encoder."""
    if refused := sorted(_REFUSED_KEYS & set(_keys(settings))):
        raise ConfigurationError(f"a shared model cannot have the key {refused[0]}")
    params = Params(deepcopy(settings))
    with registered_names_only():
        if not issubclass(Model.resolve_class_name(params["type"])[0], MultipleChoiceModel):
            raise ConfigurationError(f"a shared model cannot be of the type {params['type']}")
        params["embedder"]["model_name"] = pretrained
        return Model.from_params(params, vocab=Vocabulary(), serialization_dir=run_folder and str(run_folder))


def _keys(value: Any) -> Iterator[str]:
    yield from value if isinstance(value, dict) else ()
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _keys(each)


def unpack(folder: Path, target: Path) -> None:
    """Writes the whole model into `target`, in the layout of an archive."""
    settings, base = _read_settings(folder)
    model = build(settings, fetch(base["name"], revision=base["revision"]) if base else str(folder), target)
    weights = load_file(folder / OWN_WEIGHTS)
    if names := adapter_names(model):
        adapters = load_file(folder / ADAPTER_WEIGHTS)
        weights |= {ours: adapters[theirs] for ours, theirs in names.items() if theirs in adapters}
    try:
        model.load_state_dict(weights)
    except RuntimeError:
        raise ConfigurationError(f"{folder}: its weights do not fit its {SHARED_SETTINGS}") from None
    save_whole(model.state_dict(), target / "weights.th")
    model.embedder.save_settings()
    model.vocab.save_to_files(str(target / "vocabulary"))
    Meta.new().to_file(target / META_NAME)
    settings["embedder"]["model_name"] = base["name"] if base else str(folder.absolute())
    config = ready_recipe("model(null)")
    config["model"] = settings
    config.to_file(str(target / CONFIG_NAME))


def _read_settings(folder: Path) -> tuple[dict[str, Any], dict[str, str] | None]:
    try:
        stored = json.loads((folder / SHARED_SETTINGS).read_bytes())
        if stored["format_version"] > FORMAT_VERSION:
            raise ConfigurationError(
                f"{folder} has format {stored['format_version']}, and this release reads up to "
                f"{FORMAT_VERSION}; upgrade dcmn-plugin"
            )
        present = {path.name: path for path in folder.iterdir() if path.is_file()}
        for name in sorted({OWN_WEIGHTS, *stored["files"]}):
            # Git may change the ends of a text file's lines.
            is_binary = name.endswith(".safetensors")
            if name not in present or (is_binary and file_hash(present[name]) != stored["files"][name]):
                raise damaged(folder / name)
        settings, base = stored["model"], stored["base_model"]
        settings |= {"type": str(settings["type"]), "embedder": dict(settings["embedder"])}
        return settings, base and {"name": str(base["name"]), "revision": base["revision"]}
    except (ValueError, KeyError, TypeError):
        raise damaged(folder / SHARED_SETTINGS) from None
