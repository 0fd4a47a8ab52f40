"""Files and folders that appear whole or not at all, whether a kill or a full disk comes between."""

import errno
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PARTIAL = ".partial"
_OPEN_STREAMS = ("/dev/std", "/dev/fd/", "/proc/")


@contextmanager
def whole_file(path: str | os.PathLike, suffix: str = "") -> Iterator[Path]:
    """Write to the path that this gives, and close it. It takes the place of `path` if the block succeeds.

    `suffix` ends the given path, for a writer that chooses its format by that.
    """
    if not is_replaceable(path):
        with naming_failures(path):
            yield Path(path)
        return
    target = Path(path).resolve()  # a link keeps pointing at the file
    partial = target.with_name(target.name + PARTIAL + suffix)
    try:
        with naming_failures(path):
            yield partial
            _flush_to_disk(partial)
            if target.exists():
                shutil.copymode(target, partial)
            partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: str | os.PathLike, text: str) -> None:
    """Half a character, as an `id` or a file's name may hold, is written as its escape."""
    with whole_file(path) as partial:
        partial.write_text(text, encoding="utf-8", errors="backslashreplace")


@contextmanager
def whole_folder(path: Path, last: str) -> Iterator[Path]:
    """As `whole_file`, for a folder that is new or empty.

    An existing one may be in use or a mounted disk. So it is filled instead, with the file `last` at the end.
    """
    partial = path / PARTIAL if path.exists() else path.with_name(f".{path.name}{PARTIAL}")
    shutil.rmtree(partial, ignore_errors=True)  # a killed run's
    try:
        with naming_failures(path):
            partial.mkdir(parents=True)
            yield partial
            for file in filter(Path.is_file, partial.rglob("*")):
                _flush_to_disk(file)
            if not path.exists():
                partial.rename(path)
                return
            for part in sorted(partial.iterdir(), key=lambda part: part.name == last):
                part.rename(path / part.name)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def is_replaceable(path: str | os.PathLike) -> bool:
    """False for what can only be written in place: a pipe, a device, or a file in a closed folder."""
    if os.path.abspath(path).startswith(_OPEN_STREAMS):
        return False
    target = Path(path).resolve()
    return not target.exists() or (target.is_file() and os.access(target.parent, os.W_OK))


@contextmanager
def naming_failures(path: str | os.PathLike) -> Iterator[None]:
    """The system's error for a failed write names no file, or only the partial one."""
    try:
        yield
    except Exception as error:
        cause = system_error(error)
        if not cause or (cause.filename and PARTIAL not in f"{cause.filename}{cause.filename2}"):
            raise
        raise OSError(cause.errno, cause.strerror, os.fspath(path)) from None


def system_error(error: BaseException) -> OSError | None:
    """torch meets a failed write with an error of its own, Rust gives its number and lxml its name."""
    cause = error.__context__ if isinstance(error, RuntimeError) else error
    if isinstance(cause, OSError):
        return cause if cause.errno else None
    found = re.search(r"\(os error (\d+)\)|^IO_(E[A-Z]+)$", str(error))
    number = found and int(found[1] or getattr(errno, found[2], 0))
    return OSError(number, os.strerror(number)) if number else None


def _flush_to_disk(path: Path) -> None:
    with path.open("ab") as file:  # Windows flushes only a file that is open for writing
        os.fsync(file.fileno())
