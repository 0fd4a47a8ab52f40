"""The values of a JSON file, with their lines, whether it is JSON lines or one indented list."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from dcmn_plugin.data.entries import attempted
from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.files import parse_json, read_json_text, streamed_lines, with_kept_start

_VALUE_START = re.compile(r"[^\s,]")
_QUESTION_FIELD = re.compile(r'(?<!\\)"question"\s*:', re.IGNORECASE)


@dataclass(frozen=True)
class JsonValue:
    """`question_sources` has the `FILE:LINE` of each `question` field inside a value of several lines."""

    value: Any
    source: str
    question_sources: tuple[str, ...] = ()

    def sources(self, questions: int) -> tuple[str, ...]:
        return (
            self.question_sources if len(self.question_sources) == questions else (self.source,) * questions
        )


def opens_a_document(first_line: str) -> bool:
    line = first_line.removeprefix("\ufeff").strip()
    return line.startswith("[") or (line.startswith("{") and line.endswith(("{", "[", ",")))


def json_values(path: str) -> Iterator[JsonValue | InputError]:
    """JSON lines are passed on as they are read."""
    path = with_kept_start(path)
    lines = streamed_lines(path)
    if (first := next(lines, None)) is None:
        return
    if opens_a_document(first[1]):
        yield from _document_values(read_json_text(path), path)
        return
    for number, line in chain([first], lines):
        yield attempted(_line_value, line, path, number)


def _line_value(line: str, path: str, number: int) -> JsonValue:
    if line.strip() == "{" or line.lstrip().startswith("["):
        raise InputError("expected JSON lines: one whole object on each line, in no list", f"{path}:{number}")
    return JsonValue(parse_json(line, path, number), f"{path}:{number}")


def json_list_items(path: str) -> Iterator[JsonValue]:
    text = read_json_text(path)
    if text.strip() and not text.lstrip().startswith("["):
        parse_json(text, path)
        raise InputError("expected one JSON list", f"{path}:1")
    return _document_values(text, path)


def _document_values(text: str, path: str) -> Iterator[JsonValue]:
    """The items of one list, or objects that follow one another."""
    end, stop = 0, len(text)
    if text.lstrip().startswith("["):
        parse_json(text, path)
        end, stop = text.index("[") + 1, text.rindex("]")
    decoder, line, counted = json.JSONDecoder(strict=False), 1, 0

    def source_at(position: int) -> str:
        nonlocal line, counted
        line, counted = line + text.count("\n", counted, position), position
        return f"{path}:{line}"

    while start := _VALUE_START.search(text, end, stop):
        source = source_at(start.start())
        try:
            value, end = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            parse_json(text[start.start() :], path, line)  # for its wording of the error
            raise InputError("not valid JSON", source) from None
        fields = _QUESTION_FIELD.finditer(text, start.start(), end)
        yield JsonValue(value, source, tuple(source_at(field.start()) for field in fields))
