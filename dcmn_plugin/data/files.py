"""Finding, opening and decoding input files, once for every reader."""

import glob
import io
import json
import os
import re
import sys
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property
from itertools import chain
from pathlib import Path, PurePath
from typing import Any, BinaryIO

import chardet
from allennlp.common.file_utils import cached_path

from dcmn_plugin.data.compressed import COMPRESSIONS, opened
from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.limits import SMALL_UNPACKED

STANDARD_INPUT = "-"
START_BYTES = 2**16
UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
# Only one is Latin: a few accents in English text are too little to tell two such apart.
CODE_PAGES = ("cp1252", "cp1251", "gb18030", "big5", "cp932", "cp949")
_NOT_UNICODE = "the text encoding is not Unicode; save the file as UTF-8"
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
_ASCII_RUN = re.compile(rb"[\x01-\x7f]*+")
_JSON_START = re.compile(r'\{\s*["}]|\[\s*[\[{\]]')
_HTML_START = re.compile(r"<(?:!doctype )?html\b", re.IGNORECASE)
_XML_TAG = re.compile(r"<(?:[\w.-]+:)?([A-Za-z_][\w.-]*)")
_XML_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)

# Formats that people hold questions in and that no reader of ours takes.
_SAVE_AS = {
    **dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers"), "save this one as .xlsx or .csv"),
    **dict.fromkeys((".doc", ".odt", ".rtf", ".pages"), "save this one as .docx or .txt"),
}
UNREAD_SUFFIXES = tuple(_SAVE_AS)
_UNREAD_STARTS = {
    ".rtf": rb"\{\\rtf",
    ".ods": rb"PK.{28}mimetype.{0,40}opendocument\.spreadsheet",
    ".odt": rb"PK.{28}mimetype.{0,40}opendocument\.text",
}
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


class Syntax(Enum):
    """What a file must be parsed as. Several formats share each."""

    ZIP = auto()
    PARQUET = auto()
    JSON = auto()
    XML = auto()
    HTML = auto()
    PDF = auto()
    CSV = auto()
    TEXT = auto()


class Source(str):
    """One file or pipe. Its start is read and sniffed once, however many readers look at it.

    As text it is its path, so that a reader that takes a path can be given a pipe whose start was looked at.
    """

    def __init__(self, path: str) -> None:
        self.path, self.suffix, self.is_pipe = path, suffix_of(path), is_pipe(path)
        # What has been taken from a pipe, which cannot give it again.
        self._taken = b""

    @classmethod
    def of(cls, path: str) -> "Source":
        return path if isinstance(path, Source) else cls(str(path))

    @cached_property
    def start(self) -> bytes:
        """The first bytes, unpacked. Of JSON lines in a pipe, only the first: its writer may be waiting."""
        if self.is_pipe:
            return self._taken if self.is_live else self.read()[:START_BYTES]
        with opened(self.path) as file:
            return file.read(START_BYTES)

    @cached_property
    def opening(self) -> str:
        """The start as text, for telling formats apart. Only its ASCII is sure to be right."""
        return self.start.decode(self._unicode, "replace").lstrip()

    @cached_property
    def first_line(self) -> str:
        return self.opening.partition("\n")[0]

    @cached_property
    def syntax(self) -> Syntax:
        if self.start.startswith(b"PK\x03\x04") or self.suffix in (".zip", ".xlsx", ".xlsm", ".docx"):
            return Syntax.ZIP
        if self.start.startswith(b"PAR1\x15") or self.suffix == ".parquet":
            return Syntax.PARQUET
        if self.start.startswith(b"%PDF-") or self.suffix == ".pdf":
            return Syntax.PDF
        if self.suffix in (".html", ".htm") or _HTML_START.match(self.opening):
            return Syntax.HTML
        if self.suffix in (".json", ".jsonl") or _JSON_START.match(self.opening):
            return Syntax.JSON
        if self.suffix in (".csv", ".tsv"):
            return Syntax.CSV
        is_xml = self.suffix in (".xml", ".qti") or self.opening.startswith(("<?xml", "<quiz", "<ques"))
        return Syntax.XML if is_xml else Syntax.TEXT

    @cached_property
    def xml_root(self) -> str | None:
        root = _XML_TAG.search(_XML_COMMENT.sub("", self.opening)) if self.syntax is Syntax.XML else None
        return root[1] if root else None

    @cached_property
    def is_live(self) -> bool:
        """Whether this is a pipe of JSON lines. They are not kept, so only one reader can have them."""
        line = self._take_a_line().decode(errors="replace").lstrip("\ufeff").strip() if self.is_pipe else ""
        return line.startswith("{") and not opens_a_document(line)

    def read(self) -> bytes:
        if self.is_pipe:
            self._taken += self._pipe.read()
            return self._taken
        if len(self.start) < START_BYTES:
            return self.start
        with opened(self.path) as file:
            return file.read()

    def text(self, code_pages: tuple[str, ...] = CODE_PAGES) -> str:
        """Give no `code_pages` for a format that is always Unicode, so that a stray byte is damage."""
        content = self.read()
        return _decoded(content, _encoding(content, code_pages) if code_pages else self._unicode, self.path)

    def lines(self) -> Iterator[tuple[int, str]]:
        """The lines of a Unicode file that are not blank. Those of a pipe are passed on as they arrive."""
        if self.is_pipe:
            lines = enumerate(chain(io.BytesIO(self._take_a_line()), self._pipe), 1)
            yield from _not_blank(decode_unicode(line, self.path, number) for number, line in lines)
            return
        # Far enough ahead to meet the limit before any line is answered.
        with opened(self.path, ahead=SMALL_UNPACKED + 1) as file:
            text = io.TextIOWrapper(file, _encoding(file.peek(64)), errors="surrogateescape")
            # A bad byte is reported at its own line, so that the lines before it still count.
            for number, line in _not_blank(text):
                if not line.isascii() and _UNDECODED_BYTE.search(line):
                    raise InputError(_NOT_UNICODE, f"{self.path}:{number}")
                yield number, line

    def refuse_unread_format(self) -> None:
        starts = (
            suffix for suffix, start in _UNREAD_STARTS.items() if re.match(start, self.start, re.DOTALL)
        )
        if (suffix := next(starts, self.suffix)) in _SAVE_AS:
            raise InputError(f"{suffix} files are not read; {_SAVE_AS[suffix]}", self.path)
        if self.start.startswith(_OLD_OFFICE):
            cause = "this is an old or password-protected Office file; save it as a plain .xlsx or .docx"
            raise InputError(cause, self.path)

    @cached_property
    def _unicode(self) -> str:
        return _encoding(self.start)

    @cached_property
    def _pipe(self) -> BinaryIO:
        return sys.stdin.buffer if self.path == STANDARD_INPUT else open(self.path, "rb")

    def _take_a_line(self) -> bytes:
        """All that has been taken, which then reaches at least to the first line that is not blank."""
        lines = [self._taken]
        while not lines[-1].strip() and (line := self._pipe.readline()):
            lines.append(line)
        self._taken = b"".join(lines)
        return self._taken


def is_pipe(path: str) -> bool:
    return path == STANDARD_INPUT or (os.path.exists(path) and Path(path).is_fifo())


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


def _encoding(content: bytes, code_pages: tuple[str, ...] = ()) -> str:
    """The first bytes tell which Unicode it is. A code page shows only from where the ASCII ends."""
    ascii_run = _ASCII_RUN.match(content) if code_pages else None
    sample = content[max(0, ascii_run.end() - 200) :] if ascii_run else content
    found = chardet.detect(
        sample,
        max_bytes=len(sample) + 1 if code_pages else 64,
        include_encodings=UNICODE + code_pages,
        no_match_encoding=None,
    )
    return found["encoding"] or "utf-8"


def decode_unicode(content: bytes, path: str, first_line: int = 1, code_pages: tuple[str, ...] = ()) -> str:
    return _decoded(content, _encoding(content, code_pages), path, first_line)


def _decoded(content: bytes, encoding: str, path: str, first_line: int = 1) -> str:
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        line = first_line + content.count(b"\n", 0, error.start)
        raise InputError(_NOT_UNICODE, f"{path}:{line}") from None


def numbered_lines(path: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, in Unicode or a code page."""
    return _not_blank(io.StringIO(Source.of(path).text(), newline=None))


def streamed_lines(path: str) -> Iterator[tuple[int, str]]:
    return Source(path).lines()


def _not_blank(lines: Iterator[str]) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def opens_a_document(first_line: str) -> bool:
    line = first_line.removeprefix("\ufeff").strip()
    return line.startswith("[") or (line.startswith("{") and line.endswith(("{", "[", ",")))


def parse_json(text: str, path: str, first_line: int = 1) -> Any:
    try:
        # Tabs typed inside a string are harmless, and joined files carry a BOM on later lines too.
        return json.loads(text.rstrip().removeprefix("\ufeff"), strict=False)
    except json.JSONDecodeError as error:
        cause = f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
        raise InputError(cause, f"{path}:{first_line + error.lineno - 1}") from None
    except (RecursionError, ValueError) as error:
        raise InputError(f"not usable JSON: {error}", f"{path}:{first_line}") from None
