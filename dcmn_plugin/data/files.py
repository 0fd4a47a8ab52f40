"""Finding and decoding input files, once for every reader."""

import codecs
import glob
import io
import json
import lzma
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import charset_normalizer
from allennlp.common.file_utils import cached_path, open_compressed

from dcmn_plugin.data.errors import InputError

STANDARD_INPUT = "-"
# A few accents in English text are too little to tell one code page from another.
ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_BEFORE_ITEM = re.compile(r"[\[,]\s*")
_NOT_UNICODE = "the text encoding is not Unicode; save the file as UTF-8"
# No valid text decodes to half a character.
_MARK_BAD_BYTES, _BAD_BYTE = "dcmn_plugin.mark", "\udcff"
codecs.register_error(_MARK_BAD_BYTES, lambda error: (_BAD_BYTE, error.end))  # type: ignore[attr-defined]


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
        raise InputError(f"the folder holds no {wanted} file; for another format use --reader", data_path)
    return files


def read_bytes(path: str) -> bytes:
    if path == STANDARD_INPUT:
        return sys.stdin.buffer.read()
    with _opened(path) as file:
        return file.read()


@contextmanager
def _opened(path: str) -> Iterator[io.BufferedReader]:
    try:
        with open_compressed(path, "rb", encoding=None) as file:
            yield file
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"cannot be read: {error}", path) from None


def read_text(path: str) -> str:
    """For formats that do not state their encoding."""
    matches = charset_normalizer.from_bytes(read_bytes(path), cp_isolation=ENCODINGS)
    match = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if match is None:
        raise InputError("not text in Unicode or Windows-1252; save the file as UTF-8", f"{path}:1")
    return str(match)


def numbered_lines(path: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank."""
    return _not_blank(io.StringIO(read_text(path), newline=None))


def _not_blank(lines: Iterator[str]) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def read_json_text(path: str) -> str:
    return decode_unicode(read_bytes(path), path)


def decode_unicode(content: bytes, path: str, first_line: int = 1) -> str:
    """JSON is always Unicode. Guessing among code pages garbles mostly ASCII files, even valid UTF-8."""
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = first_line + content.count(b"\n", 0, error.start)
        raise InputError(_NOT_UNICODE, f"{path}:{line}") from None


def streamed_lines(path: str) -> Iterator[tuple[int, str]]:
    """The lines of a Unicode file that are not blank. Standard input is passed on as it arrives."""
    if path == STANDARD_INPUT:
        yield from _not_blank(
            decode_unicode(line, path, number) for number, line in enumerate(sys.stdin.buffer, 1)
        )
        return
    with _opened(path) as file:
        encoding = json.detect_encoding(file.peek(4)[:4])
        # A bad byte is marked and reported at its own line, so that the lines before it still count.
        for number, line in _not_blank(io.TextIOWrapper(file, encoding, errors=_MARK_BAD_BYTES)):
            if _BAD_BYTE in line:
                raise InputError(_NOT_UNICODE, f"{path}:{number}")
            yield number, line


def numbered_json_items(path: str) -> Iterator[tuple[int, Any]]:
    """The items of a file that is one JSON list, each with the line that it starts on."""
    text = read_json_text(path)
    if not text.strip():
        return
    if not isinstance(items := parse_json(text, path), list):
        raise InputError("expected one JSON list", f"{path}:1")
    decoder, line, counted, end = json.JSONDecoder(strict=False), 1, 0, 0
    for item in items:
        start = next(_BEFORE_ITEM.finditer(text, end)).end()
        line, counted = line + text.count("\n", counted, start), start
        _, end = decoder.raw_decode(text, start)
        yield line, item


def parse_json(text: str, path: str, first_line: int = 1) -> Any:
    try:
        # Tabs typed inside a string are harmless, and joined files carry a BOM on later lines too.
        return json.loads(text.rstrip().removeprefix("\ufeff"), strict=False)
    except json.JSONDecodeError as error:
        cause = f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
        raise InputError(cause, f"{path}:{first_line + error.lineno - 1}") from None
    except (RecursionError, ValueError) as error:
        raise InputError(f"not usable JSON: {error}", f"{path}:{first_line}") from None
