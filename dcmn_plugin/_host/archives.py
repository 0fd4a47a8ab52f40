"""Gives archives a format version, and makes opening one safe."""

import gzip
import json
import pickle
import re
import shutil
import sys
import tarfile
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from os import PathLike
from pathlib import Path
from typing import Any

import torch
from allennlp.common import Params, Registrable
from allennlp.common.checks import ConfigurationError
from allennlp.common.file_utils import cached_path
from allennlp.common.meta import META_NAME, Meta
from allennlp.common.params import parse_overrides, with_overrides
from allennlp.data import Vocabulary
from allennlp.models import Model, archival
from safetensors import SafetensorError

from dcmn_plugin._host.partial_weights import LEFT_OUT_KEY, is_partial, put_back
from dcmn_plugin.storage.checksums import check_weights, damaged
from dcmn_plugin.storage.whole_files import naming_failures

ARCHIVE_FORMAT = 2
FORMAT_KEY = "dcmn_format"

Unpack = Callable[[Path, Path], None]

_stock_load_model = archival._load_model
_stock_resolve_class_name = Registrable.resolve_class_name.__func__
_stock_load_archive = archival.load_archive
_config_finders: list[Callable[[str], Params | None]] = []
_other_forms: list[tuple[Callable[[str], Path | None], Unpack]] = []
_allows_dotted_names = ContextVar("allows_dotted_names", default=True)


def guard_archives() -> None:
    Meta.to_file = _write_meta
    Meta.from_path = staticmethod(lambda path: Meta(json.loads(Path(path).read_text())["version"]))
    Registrable.resolve_class_name = classmethod(_resolve_class_name)
    vars(archival).update(cached_path=find_model, extracted_archive=_extracted, _load_model=_load_model)
    for name, module in list(sys.modules.items()):
        if name.startswith("allennlp.") and vars(module).get("load_archive") is _stock_load_archive:
            vars(module)["load_archive"] = _load_archive


def also_build(find_config: Callable[[str], Params | None]) -> None:
    """`find_config` gives the config for a name that stands for a model with no weights of its own."""
    _config_finders.append(find_config)


def also_open(find: Callable[[str], Path | None], unpack: Unpack) -> None:
    """`find` gives the folder of a model in another form, and `unpack` writes it as an archive is."""
    _other_forms.append((find, unpack))


def _other_form(model: str | PathLike) -> tuple[Path, Unpack] | None:
    return next(((folder, unpack) for find, unpack in _other_forms if (folder := find(str(model)))), None)


@contextmanager
def _as_archive(folder: Path, unpack: Unpack) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        unpack(folder, Path(scratch))
        yield Path(scratch)


def config_without_weights(model: str | PathLike) -> Params | None:
    return next(filter(None, (find_config(str(model)) for find_config in _config_finders)), None)


def _load_archive(
    archive_file: str | PathLike, cuda_device: int = -1, overrides: Any = "", weights_file: str | None = None
) -> archival.Archive:
    if form := _other_form(archive_file):
        with _as_archive(*form) as folder:
            return _stock_load_archive(folder, cuda_device, overrides, weights_file)
    if (found := config_without_weights(archive_file)) is None:
        return _stock_load_archive(archive_file, cuda_device, overrides, weights_file)
    changes = overrides if isinstance(overrides, dict) else parse_overrides(overrides)
    config = Params(with_overrides(found.as_dict(quiet=True), changes))
    readers = archival._load_dataset_readers(config.duplicate(), None)
    model = Model.from_params(config.duplicate()["model"], vocab=Vocabulary()).eval()
    if weights_file:
        check_weights(weights_file)
        model.load_state_dict(_read_weights(weights_file))
    return archival.Archive(model.cuda(cuda_device) if cuda_device >= 0 else model, config, *readers, None)


def find_model(model: str | PathLike) -> str:
    """The local path of an archive or a folder. A folder is checked here, an archive once it is unpacked."""
    if form := _other_form(model):
        return str(form[0])
    try:
        path = cached_path(model)
    except FileNotFoundError:
        raise FileNotFoundError(
            f"{model}: no such file or folder. A model is a trained one's path, `fast`, `accurate`, "
            "or an instruction-tuned model's folder or hub name"
        ) from None
    if (archive := Path(path, "model.tar.gz")).is_file() and not Path(path, archival.CONFIG_NAME).exists():
        return str(archive)  # as `allennlp ensemble` leaves its folder
    if Path(path).is_dir():
        _check_contents(Path(path), model)
    return path


@contextmanager
def model_folder(model: str | PathLike) -> Iterator[Path]:
    """A model's checked files. An archive stays unpacked only inside the block."""
    if form := _other_form(model):
        with _as_archive(*form) as unpacked:
            yield unpacked
        return
    path = find_model(model)
    with nullcontext(path) if Path(path).is_dir() else _extracted(path) as folder:
        check_weights(archival.get_weights_path(folder))
        yield Path(folder)


def read_whole_weights(
    folder: str | PathLike, weights: str | PathLike | None = None
) -> dict[str, torch.Tensor]:
    """A model's `weights`, by default its best ones, with all that a checkpoint leaves out."""
    if LEFT_OUT_KEY in (state := _read_weights(weights or archival.get_weights_path(folder))):
        put_back(state, _starting_weights(Path(folder)))
    return state


@contextmanager
def whole_weights(folder: str | PathLike, weights: str | PathLike | None = None) -> Iterator[str]:
    """As `read_whole_weights`, for AllenNLP's code that takes only a path."""
    if not is_partial(weights := weights or archival.get_weights_path(folder)):
        yield str(weights)
        return
    with tempfile.TemporaryDirectory() as scratch:
        torch.save(read_whole_weights(folder, weights), whole := str(Path(scratch, "weights.th")))
        yield whole


def _starting_weights(folder: Path) -> dict[str, torch.Tensor]:
    if not is_partial(own := archival.get_weights_path(folder)):
        return _read_weights(own)
    if (archive := folder / "model.tar.gz").exists():
        with model_folder(archive) as unpacked:
            return _read_weights(archival.get_weights_path(unpacked))
    unfinished = Params.from_file(folder / archival.CONFIG_NAME)
    return Model.from_params(unfinished["model"], vocab=Vocabulary()).state_dict()


def _read_weights(path: str | PathLike) -> dict[str, torch.Tensor]:
    return torch.load(path, map_location="cpu", weights_only=True)


def _write_meta(meta: Meta, path: str | PathLike) -> None:
    Path(path).write_text(json.dumps({"version": meta.version, FORMAT_KEY: ARCHIVE_FORMAT}))


def _check_contents(folder: Path, name: str | PathLike) -> None:
    meta = folder / META_NAME
    try:
        found = int(json.loads(meta.read_text()).get(FORMAT_KEY, 1)) if meta.exists() else 1
    except (ValueError, TypeError, AttributeError):
        raise ConfigurationError(f"{name}: its {META_NAME} is damaged") from None
    if found > ARCHIVE_FORMAT:
        raise ConfigurationError(
            f"{name} has archive format {found}, and this release reads up to {ARCHIVE_FORMAT}; "
            "upgrade dcmn-plugin"
        )
    if not (folder / archival.CONFIG_NAME).exists():
        raise ConfigurationError(f"{name} is not a trained model: it has no {archival.CONFIG_NAME}")
    for path in folder.glob("encoder/*.json"):
        try:
            json.loads(path.read_bytes())
        except ValueError:
            raise damaged(Path(name, path.relative_to(folder))) from None


@contextmanager
def _extracted(path: str | PathLike, cleanup: bool = True) -> Iterator[str]:
    folder, keep = tempfile.mkdtemp(), False
    try:
        try:
            with gzip.open(path) as stream, naming_failures(folder):
                with tarfile.open(fileobj=stream, mode="r:") as archive:
                    archive.extractall(folder, filter="data")
                while stream.read(2**20):  # gzip checks its sum at the end, which tar never reaches
                    pass
        except tarfile.FilterError as error:
            raise ConfigurationError(f"{path} is unsafe to unpack: {error}") from None
        except (tarfile.TarError, EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise ConfigurationError(f"{path} is not a whole model.tar.gz: {error}") from None
        _check_contents(Path(folder), path)
        keep = not cleanup
        yield folder
    finally:
        if not keep:
            shutil.rmtree(folder, ignore_errors=True)


def _load_model(config: Any, weights: str, *args: Any) -> Any:
    check_weights(weights)
    try:
        return _stock_load_model(config, weights, *args)
    except pickle.UnpicklingError:
        cause = "the model's weights are damaged or hold more than tensors, and were not loaded"
    except (EOFError, SafetensorError):
        cause = "the model's weights are damaged or cut short; copy or download them again"
    except RuntimeError as error:
        if not re.match(r"Error.* loading state.dict", str(error)):
            raise
        cause = f"the weights do not fit the model's config: {' '.join(str(error).split()):.300}"
    raise ConfigurationError(cause)


@contextmanager
def registered_names_only() -> Iterator[None]:
    """Inside the block, no config can have a module imported."""
    before = _allows_dotted_names.set(False)
    try:
        yield
    finally:
        _allows_dotted_names.reset(before)


def _resolve_class_name(base: type, name: str) -> tuple[type, str | None]:
    """A config's `type` may be any dotted name, which AllenNLP would call: even subprocess.Popen."""
    is_registered = name in Registrable._registry[base]
    if not (is_registered or _allows_dotted_names.get()):
        raise ConfigurationError(
            f"{name} is not a registered {base.__name__}, as a shared model's parts must be"
        )
    found, constructor = _stock_resolve_class_name(base, name)
    kinds = (base, torch.nn.Module, torch.optim.Optimizer)
    if not (is_registered or (isinstance(found, type) and issubclass(found, kinds))):
        raise ConfigurationError(f"{name} is not a {base.__name__}")
    return found, constructor
