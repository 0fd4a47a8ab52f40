"""Puts off the large libraries that AllenNLP imports at start-up, until something uses them."""

import builtins
import importlib
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

DEFERRED = ("h5py", "nltk", "scipy", "sklearn", "spacy", "tensorboardX")
# What reading and writing a test does not need.
FOR_MODELS = (
    *("cached_path", "huggingface_hub", "lmdb", "numpy", "requests", "torch", "transformers"),
    *("allennlp.commands", "allennlp.data.data_loaders", "allennlp.data.samplers", "allennlp.models"),
    *("allennlp.data.image_loader", "allennlp.nn", "dcmn_plugin._host.devices", "dcmn_plugin.models"),
)
_IMPORTERS = ("allennlp.", "dcmn_plugin.commands.arguments")


class _Deferred:
    """Stands for a module, or a name in one. Calling it imports the real thing."""

    importing_allennlp = False

    def __init__(self, module: str, name: str) -> None:
        self._module, self._name = module, name

    def _real(self) -> Any:
        importlib.import_module(self._module)
        return pkgutil.resolve_name(self._name)

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("__") and attribute != "__version__":
            raise AttributeError(attribute)  # typing and inspect probe for these
        if self.importing_allennlp:
            return _Deferred(self._module, f"{self._name}.{attribute}")
        return getattr(self._real(), attribute)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._real()(*args, **kwargs)

    def __instancecheck__(self, instance: object) -> bool:
        return self._module in sys.modules and isinstance(instance, self._real())


class _Names:
    """What `from module import name` takes its names from."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> _Deferred:
        return _Deferred(self._module, f"{self._module}:{name}")


@contextmanager
def deferring_imports(*more: str) -> Iterator[None]:
    """Affects only the import statements at the top of AllenNLP's own modules, and of our commands' flags."""
    real_import = builtins.__import__
    deferred = tuple(f"{each}." for each in (*DEFERRED, *more))

    def deferring_import(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        package = name.partition(".")[0]
        in_allennlp = globals is locals and (globals or {}).get("__name__", "").startswith(_IMPORTERS)
        is_needed = name in ("allennlp.commands", "allennlp.commands.subcommand")
        if level or not in_allennlp or is_needed or not f"{name}.".startswith(deferred):
            return real_import(name, globals, locals, fromlist, level)
        return _Names(name) if fromlist else _Deferred(name, package)

    builtins.__import__, _Deferred.importing_allennlp = deferring_import, True
    try:
        yield
    finally:
        builtins.__import__, _Deferred.importing_allennlp = real_import, False
