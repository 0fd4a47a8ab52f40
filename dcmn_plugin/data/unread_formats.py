"""Formats that people hold questions in and that no reader takes, with what to save them as."""

import re

from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.files import suffix_of

_SAVE_AS = {
    **dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers"), "save this one as .xlsx or .csv"),
    **dict.fromkeys((".doc", ".odt", ".rtf", ".pages"), "save this one as .docx or .txt"),
    ".pdf": "save its text as .txt, or open it in Word and save it as .docx",
    ".gift": "export the questions from Moodle as Moodle XML",
}
UNREAD_SUFFIXES = tuple(_SAVE_AS)
_STARTS = {
    ".pdf": rb"%PDF-",
    ".rtf": rb"\{\\rtf",
    ".ods": rb"PK.{28}mimetype.{0,40}opendocument\.spreadsheet",
    ".odt": rb"PK.{28}mimetype.{0,40}opendocument\.text",
}
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_GIFT_ANSWERS = re.compile(r"\{\s*(?:[=~][^{}]*|T|F|TRUE|FALSE)\}|^::.*::", re.MULTILINE)


def refuse_unread_format(path: str, start: bytes = b"") -> None:
    """`start` is the file's first bytes, which tell the format when the name does not."""
    by_content = (suffix for suffix, pattern in _STARTS.items() if re.match(pattern, start, re.DOTALL))
    if (suffix := next(by_content, suffix_of(path))) in _SAVE_AS:
        raise _refusal(suffix, path)
    if start.startswith(_OLD_OFFICE):
        cause = "this is an old or password-protected Office file; save it as a plain .xlsx or .docx"
        raise InputError(cause, path)


def refuse_gift(text: str, path: str) -> None:
    if _GIFT_ANSWERS.search(text):
        raise _refusal(".gift", path)


def _refusal(suffix: str, path: str) -> InputError:
    name = suffix[1:].upper() if suffix in (".pdf", ".gift") else suffix
    return InputError(f"{name} files are not read; {_SAVE_AS[suffix]}", path)
