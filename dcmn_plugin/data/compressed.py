"""Opens compressed files and zips, such as workbooks, within one limit. Nothing is unpacked to disk."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any, BinaryIO
from zipfile import BadZipFile, ZipFile

from allennlp.common.file_utils import cached_path

from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.limits import Unpacking

COMPRESSIONS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# The libraries check little, so a damaged part surfaces as almost any error.
_DAMAGE = (
    BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    SyntaxError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
)


class _Unpacked(io.RawIOBase):
    """Measured against the bytes read so far, so that a large file is refused as soon as a small one."""

    def __init__(self, packed: BinaryIO, unpack: Callable[..., Any], path: str) -> None:
        self._packed, self._stream, self._unpacking = packed, unpack(packed), Unpacking(path, 0)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._stream.read(len(buffer))
        self._unpacking.packed = self._packed.tell()
        self._unpacking.add_text(chunk)
        buffer[: len(chunk)] = chunk
        return len(chunk)


@contextmanager
def opened(path: str, ahead: int = io.DEFAULT_BUFFER_SIZE) -> Iterator[io.BufferedReader]:
    """Any file. A compressed one is unpacked `ahead` bytes at a time."""
    unpack = COMPRESSIONS.get(PurePath(path.lower()).suffix)
    try:
        with open(cached_path(path), "rb") as file:
            yield io.BufferedReader(_Unpacked(file, unpack, path), ahead) if unpack else file
    except (OSError, EOFError, UnicodeError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"cannot be read: {error}", path) from None


@contextmanager
def opened_zip(content: bytes, path: str, kind: str) -> Iterator[ZipFile]:
    """Damage that is met inside the block is an `InputError` too. `kind` names what the file should be."""
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            # The stated sizes refuse most at once. Then smallest first, so that a picture excuses nothing.
            members = sorted(archive.infolist(), key=lambda member: member.compress_size)
            Unpacking(path, len(content)).add(sum(member.file_size for member in members))
            unpacking = Unpacking(path, 0)
            for member in members:
                unpacking.packed = min(len(content), unpacking.packed + member.compress_size)
                with archive.open(member) as part:
                    while chunk := part.read(2**20):
                        unpacking.add_text(chunk)
            yield archive
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"not a whole {kind}: {error}", path) from None
