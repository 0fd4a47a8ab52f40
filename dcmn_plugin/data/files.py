"""Finding and decoding input files, once for every reader."""

import bz2
import glob
import gzip
import io
import json
import lzma
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path, PurePath
from typing import Any, BinaryIO

import chardet
from allennlp.common.file_utils import cached_path

from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.limits import SMALL_UNPACKED, Unpacking

STANDARD_INPUT = "-"
COMPRESSIONS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
# Only one is Latin: a few accents in English text are too little to tell two such apart.
CODE_PAGES = ("cp1252", "cp1251", "gb18030", "big5", "cp932", "cp949")
_NOT_UNICODE = "the text encoding is not Unicode; save the file as UTF-8"
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


class Pipe(str):
    """The name of a stream that can be read only once. It keeps the start, and so can be looked at first."""

    kept: bytes
    stream: BinaryIO

    @classmethod
    def open(cls, path: str) -> "Pipe":
        """Reads up to the first line that is not blank."""
        pipe = cls(path)
        pipe.stream = sys.stdin.buffer if path == STANDARD_INPUT else open(path, "rb")  # noqa: SIM115
        lines = []
        for line in pipe.stream:
            lines.append(line)
            if line.strip():
                break
        pipe.kept = b"".join(lines)
        return pipe


def is_pipe(path: str) -> bool:
    return path == STANDARD_INPUT or (os.path.exists(path) and Path(path).is_fifo())


def with_kept_start(path: str) -> str:
    """A path that may be opened twice."""
    return Pipe.open(path) if is_pipe(path) and not isinstance(path, Pipe) else path


def suffix_of(path: str) -> str:
    """The suffix in lower case, without that of any compression."""
    name = PurePath(path.lower())
    return PurePath(name.stem).suffix if name.suffix in COMPRESSIONS else name.suffix


def find_files(data_path: str, suffixes: tuple[str, ...]) -> list[str]:
    """The file itself, a folder's files at any depth, or a pattern's, in the string order of their paths."""
    if data_path == STANDARD_INPUT:
        return [data_path]
    try:
        folder = Path(cached_path(data_path))
    except FileNotFoundError:
        if matches := sorted(glob.glob(data_path)):
            return [path for match in matches for path in find_files(match, suffixes)]
        raise InputError("no such file or folder", data_path) from None
    if not folder.is_dir():
        return [data_path]
    # The pattern skips hidden files. Excel keeps a ~$ file beside an open workbook.
    files = sorted(
        os.path.join(folder, name)
        for name in glob.iglob("**/*", root_dir=folder, recursive=True)
        if name.lower().endswith(suffixes) and not os.path.basename(name).startswith("~$")
    )
    if not files:
        wanted = " or ".join(suffixes)
        cause = f"the folder holds no {wanted} file; for another format use --reader"
        raise InputError(cause if wanted else "the folder is empty", data_path)
    return files


def read_start(path: str, size: int) -> bytes:
    if isinstance(path, Pipe):
        return read_bytes(path)[:size]
    with _opened(path) as file:
        return file.read(size)


def read_bytes(path: str) -> bytes:
    if isinstance(path, Pipe):
        path.kept += path.stream.read()
        return path.kept
    if path == STANDARD_INPUT:
        return sys.stdin.buffer.read()
    with _opened(path) as file:
        return file.read()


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
def _opened(path: str, ahead: int = io.DEFAULT_BUFFER_SIZE) -> Iterator[io.BufferedReader]:
    """A compressed file is unpacked `ahead` bytes at a time."""
    unpack = COMPRESSIONS.get(PurePath(path.lower()).suffix)
    try:
        with open(cached_path(path), "rb") as file:
            yield io.BufferedReader(_Unpacked(file, unpack, path), ahead) if unpack else file
    except (OSError, EOFError, UnicodeError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"cannot be read: {error}", path) from None


def encoding_of(content: bytes, code_pages: tuple[str, ...] = ()) -> str:
    """The first bytes tell which Unicode it is, but any byte may tell of a code page."""
    sample = max(len(content), 1) if code_pages else 64
    found = chardet.detect(
        content, max_bytes=sample, include_encodings=UNICODE + code_pages, no_match_encoding=None
    )
    return found["encoding"] or "utf-8"


def decode_unicode(content: bytes, path: str, first_line: int = 1, code_pages: tuple[str, ...] = ()) -> str:
    try:
        return content.decode(encoding_of(content, code_pages))
    except UnicodeDecodeError as error:
        line = first_line + content.count(b"\n", 0, error.start)
        raise InputError(_NOT_UNICODE, f"{path}:{line}") from None


def read_text(path: str) -> str:
    """For formats that do not state their encoding."""
    return decode_unicode(read_bytes(path), path, code_pages=CODE_PAGES)


def read_json_text(path: str) -> str:
    """JSON is always Unicode, so a stray byte is damage and not a code page."""
    return decode_unicode(read_bytes(path), path)


def numbered_lines(path: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank."""
    return _not_blank(io.StringIO(read_text(path), newline=None))


def _not_blank(lines: Iterator[str]) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def streamed_lines(path: str) -> Iterator[tuple[int, str]]:
    """The lines of a Unicode file that are not blank. Those of a pipe are passed on as they arrive."""
    if isinstance(pipe := with_kept_start(path), Pipe):
        lines = enumerate(chain(io.BytesIO(pipe.kept), pipe.stream), 1)
        yield from _not_blank(decode_unicode(line, path, number) for number, line in lines)
        return
    # Far enough ahead to meet the limit before any line is answered.
    with _opened(path, ahead=SMALL_UNPACKED + 1) as file:
        text = io.TextIOWrapper(file, encoding_of(file.peek(64)), errors="surrogateescape")
        # A bad byte is reported at its own line, so that the lines before it still count.
        for number, line in _not_blank(text):
            if not line.isascii() and _UNDECODED_BYTE.search(line):
                raise InputError(_NOT_UNICODE, f"{path}:{number}")
            yield number, line


def parse_json(text: str, path: str, first_line: int = 1) -> Any:
    try:
        # Tabs typed inside a string are harmless, and joined files carry a BOM on later lines too.
        return json.loads(text.rstrip().removeprefix("\ufeff"), strict=False)
    except json.JSONDecodeError as error:
        cause = f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
        raise InputError(cause, f"{path}:{first_line + error.lineno - 1}") from None
    except (RecursionError, ValueError) as error:
        raise InputError(f"not usable JSON: {error}", f"{path}:{first_line}") from None
