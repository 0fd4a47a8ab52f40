"""Tells whether two runs had the same model."""

import hashlib
import json
import os
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from allennlp.data.vocabulary import NAMESPACE_PADDING_FILE
from allennlp.models.archival import CONFIG_NAME, get_weights_path

from dcmn_plugin._host.archives import find_model
from dcmn_plugin.backbones.pretrained import fetch
from dcmn_plugin.encoding.row_embedder import SAVED_ENCODER_FOLDER
from dcmn_plugin.models.ensemble import MEMBERS_FOLDER
from dcmn_plugin.storage.checksums import file_hash


def model_stamp(model: str | os.PathLike, *settings: object) -> str:
    """A hash of the files behind `MODEL`, and of any `settings` that change its answers."""
    parts = [version("dcmn-plugin"), settings, *_marks(Path(find_model(model)))]
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _marks(path: Path) -> Iterator[object]:
    if path.is_file():
        yield file_hash(path)
        return
    weights = Path(get_weights_path(path))
    beside = [*path.glob("vocabulary/*.txt"), *path.glob(f"{SAVED_ENCODER_FOLDER}/*")]
    # AllenNLP writes this one from a set, so each process gives a ready model's lines in its own order.
    beside = [file for file in beside if file.name != NAMESPACE_PADDING_FILE]
    yield from map(file_hash, filter(Path.is_file, [path / CONFIG_NAME, weights, *sorted(beside)]))
    for member in sorted(path.glob(f"{MEMBERS_FOLDER}/*/")):
        yield from _marks(member)
    if weights.is_file() and not weights.stat().st_size:
        # Published weights are gigabytes, and most are never read into memory, so their dates must do.
        published = fetch(json.loads((path / CONFIG_NAME).read_bytes())["model"]["embedder"]["model_name"])
        for file in sorted(Path(published).glob("*")):
            if file.suffix in (".json", ".jinja", ".model", ".safetensors", ".bin"):
                yield file.name, file.stat().st_size, file.stat().st_mtime_ns
