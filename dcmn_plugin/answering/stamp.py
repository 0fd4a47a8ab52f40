"""Tells whether two runs had the same model."""

import hashlib
import os
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from allennlp.data.vocabulary import NAMESPACE_PADDING_FILE
from allennlp.models.archival import CONFIG_NAME, get_weights_path

from dcmn_plugin._host.archives import config_without_weights, find_model
from dcmn_plugin.backbones.pretrained import SHARED_SETTINGS, fetch
from dcmn_plugin.encoding.row_embedder import SAVED_ENCODER_FOLDER
from dcmn_plugin.models import Scorer
from dcmn_plugin.models.ensemble import MEMBERS_FOLDER
from dcmn_plugin.storage.checksums import file_hash

# These change how fast the answers come, and not what they are.
_PACE = ("model.scorer.at_once", "model.scorer.timeout")


def model_stamp(model: str | os.PathLike, *settings: object) -> str:
    """A hash of the files behind `MODEL`, and of any `settings` that change its answers."""
    return hashlib.sha256(repr([version("dcmn-plugin"), settings, *_parts(model)]).encode()).hexdigest()


def _parts(model: str | os.PathLike) -> Iterator[object]:
    if config := config_without_weights(model):
        settings = {name: each for name, each in config.as_flat_dict().items() if name not in _PACE}
        yield settings
        if settings.get("model.scorer.type") == "served":  # another model may have taken its place there
            yield Scorer.from_params(config["model"]["scorer"]).identity
        # Published weights are gigabytes, and most are never read into memory, so their dates must do.
        published = settings.get("model.embedder.model_name")
        for file in sorted(Path(fetch(published)).glob("*")) if published else ():
            if file.suffix in (".json", ".jinja", ".model", ".safetensors", ".bin"):
                yield file.name, file.stat().st_size, file.stat().st_mtime_ns
    elif (path := Path(find_model(model))).is_file():
        yield file_hash(path)
    else:
        beside = [*path.glob("vocabulary/*.txt"), *path.glob(f"{SAVED_ENCODER_FOLDER}/*")]
        # AllenNLP writes this one from a set, so each process gives its lines in another order.
        beside = [file for file in beside if file.name != NAMESPACE_PADDING_FILE]
        files = [path / CONFIG_NAME, path / SHARED_SETTINGS, Path(get_weights_path(path)), *sorted(beside)]
        yield from map(file_hash, filter(Path.is_file, files))
        for member in sorted(path.glob(f"{MEMBERS_FOLDER}/*/")):
            yield from _parts(member)
