"""Converts a part of a model when it is first needed, and keeps the result in the user's cache."""

import logging
import shutil
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from dcmn_plugin.backbones.cores import threads_of_a_session
from dcmn_plugin.backbones.fingerprint import Fingerprint, cache_folder
from dcmn_plugin.backbones.onnx_runtime import Session
from dcmn_plugin.storage.checksums import file_hash
from dcmn_plugin.storage.whole_files import whole_folder

logger = logging.getLogger(__name__)

# Raise this when a graph's writer changes, so that cached graphs are written again.
GRAPH_VERSION = 3
_GRAPH_FILE, _CHECKSUMS_FILE = "layers.onnx", "checksums"


class Converted:
    """`write` is given the path for the graph, and may put other files beside it."""

    def __init__(self, part: str, fingerprint: Fingerprint, write: Callable[[Path], None]) -> None:
        self._part, self._fingerprint, self._write = part, fingerprint, write
        self._threads = threads_of_a_session()
        self._lock = threading.Lock()
        self._opened: dict[str, Session] = {}

    def session(self) -> Session:
        with self._lock:
            name = f"{self._fingerprint()}-{self._part}-v{GRAPH_VERSION}"
            if name not in self._opened:
                self._opened = {}
                with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
                    parent = Path(scratch) if self._fingerprint.is_changing else cache_folder("int8")
                    self._opened[name] = Session(self._graph(parent / name), self._threads)
            return self._opened[name]

    def _graph(self, folder: Path) -> Path:
        if not _is_whole(folder):
            with FileLock(f"{folder}.lock"):
                if not _is_whole(folder):  # another process may have written it meanwhile
                    logger.info("Converting layers to int8, once, into %s", folder)
                    shutil.rmtree(folder, ignore_errors=True)
                    with whole_folder(folder, last=_CHECKSUMS_FILE) as partial:
                        self._write(partial / _GRAPH_FILE)
                        (partial / _CHECKSUMS_FILE).write_bytes(_checksums(partial))
        return folder / _GRAPH_FILE


def _is_whole(folder: Path) -> bool:
    """ONNX Runtime would run damaged weights without a word."""
    try:
        return (folder / _CHECKSUMS_FILE).read_bytes() == _checksums(folder)
    except FileNotFoundError:
        return False


def _checksums(folder: Path) -> bytes:
    return " ".join(map(file_hash, sorted(folder.glob("layers.*")))).encode()
