"""Lets a checkpoint leave out the pretrained weights that a run never changes, and puts them back."""

import hashlib
import json
import os
import zipfile
from collections.abc import Mapping, Sequence

import torch
from allennlp.common.checks import ConfigurationError
from torch import Tensor

# A partial state has this entry: the names of what it leaves out and their hash, as bytes of JSON.
LEFT_OUT_KEY = "dcmn_left_out"


def note_left_out(whole: Mapping[str, Tensor], names: Sequence[str]) -> Tensor:
    note = json.dumps({"names": names, "sha256": _hash(whole, names)})
    return torch.tensor(list(note.encode()), dtype=torch.uint8)


def leave_out(whole: Mapping[str, Tensor], note: Tensor) -> dict[str, Tensor]:
    names = set(_read(note)["names"])
    return {name: each for name, each in whole.items() if name not in names} | {LEFT_OUT_KEY: note}


def put_back(state: dict[str, Tensor], source: Mapping[str, Tensor]) -> None:
    """Makes a partial `state` whole, with the weights of a `source` that began as its run did."""
    note = _read(state.pop(LEFT_OUT_KEY))
    if not source.keys() >= set(note["names"]) or _hash(source, note["names"]) != note["sha256"]:
        raise ConfigurationError(
            "only the weights that trained were stored, and the pretrained ones are not those that training "
            "began with; put back the model that model_name or start_from named"
        )
    state.update({name: source[name] for name in note["names"]})


def keep_left_out(model: torch.nn.Module, state: dict[str, Tensor], prefix: str, *unused: object) -> None:
    """A hook for `load_state_dict`, by which a model takes a checkpoint of its own run."""
    if prefix + LEFT_OUT_KEY in state:
        put_back(kept := {LEFT_OUT_KEY: state.pop(prefix + LEFT_OUT_KEY)}, model.state_dict())
        state.update({prefix + name: each for name, each in kept.items()})


def is_partial(path: str | os.PathLike) -> bool:
    """Without loading the tensors."""
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as parts:
        indices = [name for name in parts.namelist() if name.endswith("/data.pkl")]
        return any(LEFT_OUT_KEY.encode() in parts.read(name) for name in indices)


def _read(note: Tensor) -> dict:
    return json.loads(bytes(note.tolist()))


def _hash(state: Mapping[str, Tensor], names: Sequence[str]) -> str:
    digest = hashlib.sha256()
    for name in names:
        # As float32, to which a device without bf16 widens a model's weights.
        digest.update(state[name].detach().cpu().float().flatten().numpy().data)
    return digest.hexdigest()
