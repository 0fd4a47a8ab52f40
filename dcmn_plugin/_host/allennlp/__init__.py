"""Installed as the top-level package `allennlp`: the way in to the unmodified release in `_upstream/`."""

import importlib
from pathlib import Path

__path__ = [str(Path(__file__).parent / "_upstream")]
__version__ = importlib.import_module("allennlp.version").VERSION

# Applies the remedies and registers our components, in any directory and in worker processes too.
importlib.import_module("dcmn_plugin")
