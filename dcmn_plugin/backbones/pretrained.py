"""Fetches and opens published models. None of a model's own code is ever run."""

import json
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import transformers
from allennlp.common.checks import ConfigurationError
from huggingface_hub import snapshot_download
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils import tqdm
from transformers import AutoConfig, PreTrainedConfig

logger = logging.getLogger(__name__)

# The ready models' answers must not change when their publisher's files do.
PINNED_REVISIONS = {
    "google/flan-t5-base": "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2",
    "google/flan-t5-large": "0613663d0d48ea86ba8cb3d7a44f0f65dc596a2a",
}
# The file by which a folder that `allennlp share` wrote is known.
SHARED_SETTINGS = "dcmn.json"
_SMALL_FILES = ["*.json", "*.jinja", "*.model", "*.txt"]
OWN_WEIGHTS, ADAPTER_WEIGHTS = "dcmn.safetensors", "adapter_model.safetensors"
# A repository often holds its weights in several formats. The first of these that it has will do.
_WEIGHT_FILES = ["model*.safetensors", "pytorch_model*.bin"]


class _Hidden(tqdm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs | {"disable": True})


def fetch(model_name: str, check: Callable[[str], None] | None = None, revision: str | None = None) -> str:
    """The model's folder. A download is announced, and once it is done the network is never asked again.

    Before any weights are downloaded, `check` is given a folder with the other files, and may refuse it.
    """
    if Path(model_name).is_dir():
        return model_name
    for weights in _WEIGHT_FILES:
        with suppress(OSError, ValueError):
            folder = snapshot_download(
                model_name, **_wanted(model_name, revision, weights), local_files_only=True
            )
            if _is_whole(Path(folder), weights):
                return folder
    try:
        for weights in _WEIGHT_FILES:
            files = snapshot_download(
                model_name, **_wanted(model_name, revision, weights), dry_run=True, tqdm_class=_Hidden
            )
            if any(file.filename == SHARED_SETTINGS or Path(file.filename).match(weights) for file in files):
                if check:
                    small = _wanted(model_name, revision, weights) | {"allow_patterns": _SMALL_FILES}
                    check(snapshot_download(model_name, **small, tqdm_class=_Hidden))
                size = sum(file.file_size for file in files if file.will_download)
                logger.warning("Downloading %s (%.1f GB) from huggingface.co, once", model_name, size / 1e9)
                return snapshot_download(model_name, **_wanted(model_name, revision, weights))
        cause = "it has no weights for torch"
    except ConfigurationError:
        raise
    except Exception as error:  # the hub's client lets its network library's errors through
        # The hub's own words say what to do, such as to log in for a gated model.
        telling = error if isinstance(error, HfHubHTTPError) else error.__cause__ or error
        cause = " ".join(str(telling).split())
    raise ConfigurationError(f"{model_name}: no such file or folder, and it cannot be downloaded: {cause}")


def _wanted(model_name: str, revision: str | None, weights: str) -> dict[str, Any]:
    patterns = {
        "allow_patterns": [*_SMALL_FILES, weights, OWN_WEIGHTS, ADAPTER_WEIGHTS],
        "ignore_patterns": "*/*",
    }
    return {"revision": revision or PINNED_REVISIONS.get(model_name), **patterns}


def _is_whole(folder: Path, weights: str) -> bool:
    """A download may have been stopped, or made by another program that wanted less."""
    if (settings := folder / SHARED_SETTINGS).exists():
        return all((folder / name).exists() for name in json.loads(settings.read_bytes()).get("files", ()))
    indices = folder.glob(f"{weights}.index.json")
    shards = [name for index in indices for name in json.loads(index.read_text())["weight_map"].values()]
    needed = ["config.json", "tokenizer_config.json", *(shards or [weights.replace("*", "")])]
    has_vocabulary = any(any(folder.glob(each)) for each in ("tokenizer.json", "*.model", "vocab.*"))
    return has_vocabulary and all((folder / name).exists() for name in needed)


def load_config(model_name: str) -> PreTrainedConfig:
    with _opening(model_name):
        return AutoConfig.from_pretrained(model_name, trust_remote_code=False)


def load_tokenizer(model_name: str) -> Any:
    with _opening(model_name):
        return transformers.AutoTokenizer.from_pretrained(model_name, trust_remote_code=False)


def load_pretrained(auto_class: Any, model_name: str, **options: Any) -> Any:
    """transformers would start a weight at random where the files lack it, or hold another size."""
    with _opening(model_name):
        model, report = auto_class.from_pretrained(
            model_name,
            output_loading_info=True,
            ignore_mismatched_sizes=True,
            trust_remote_code=False,
            **options,
        )
    unloaded = {*report["missing_keys"], *(each[0] for each in report["mismatched_keys"])}
    if lacking := sorted(unloaded - {"mask_emb"}):  # XLNet uses that one only in pretraining
        raise ConfigurationError(f"{model_name} lacks {len(lacking)} of its weights, such as {lacking[0]}")
    return model


@contextmanager
def _opening(model_name: str) -> Iterator[None]:
    """Hides transformers' report of the weights that we leave out on purpose, and its progress bar."""
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    hook = transformers.logging.set_tqdm_hook(
        lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True})
    )
    try:
        yield
    except ValueError as error:
        needs_code = "trust_remote_code" in str(error)
        cause = "it needs its own code, which is never run" if needs_code else str(error).partition("\n")[0]
        raise ConfigurationError(f"{model_name} cannot be opened: {cause}") from None
    finally:
        transformers.logging.set_tqdm_hook(hook)
        transformers.logging.set_verbosity(verbosity)
