"""Finding and decoding input files, once for every reader."""

import io
import json
import lzma
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from allennlp.common.file_utils import cached_path, open_compressed

from dcmn_plugin.data.errors import InputError

STANDARD_INPUT = "-"


def find_files(data_path: str, suffixes: tuple[str, ...]) -> list[str]:
    """The file itself, or a folder's files at any depth in the string order of their paths."""
    if data_path == STANDARD_INPUT:
        return [data_path]
    try:
        folder = Path(cached_path(data_path))
    except FileNotFoundError:
        raise InputError("no such file or folder", data_path) from None
    if not folder.is_dir():
        return [data_path]
    files = sorted(
        str(path)
        for path in folder.rglob("*")
        if path.suffix.lower() in suffixes and "/." not in f"/{path.relative_to(folder).as_posix()}"
    )
    if not files:
        wanted = " or ".join(suffixes)
        raise InputError(f"the folder holds no {wanted} file; for another format use --reader", data_path)
    return files


def read_json_text(path: str) -> str:
    try:
        with open_compressed(path, "rb", encoding=None) as file:
            return _decode(file.read(), path)
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"cannot be read: {error}", path) from None


def _decode(content: bytes, path: str, first_line: int = 1) -> str:
    """JSON is always Unicode. Guessing among code pages garbles mostly ASCII files, even valid UTF-8."""
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = first_line + content.count(b"\n", 0, error.start)
        raise InputError(
            "the text encoding is not Unicode; save the file as UTF-8", f"{path}:{line}"
        ) from None


def numbered_json_lines(path: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank. Standard input is passed on as it arrives."""
    lines: Iterator[str]
    if path == STANDARD_INPUT:
        lines = (_decode(line, path, number) for number, line in enumerate(sys.stdin.buffer, 1))
    else:
        lines = io.StringIO(read_json_text(path), newline=None)
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def parse_json(text: str, path: str, first_line: int = 1) -> Any:
    try:
        # Tabs typed inside a string are harmless, and joined files carry a BOM on later lines too.
        return json.loads(text.rstrip().removeprefix("\ufeff"), strict=False)
    except json.JSONDecodeError as error:
        cause = f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
        raise InputError(cause, f"{path}:{first_line + error.lineno - 1}") from None
    except (RecursionError, ValueError) as error:
        raise InputError(f"not usable JSON: {error}", f"{path}:{first_line}") from None
