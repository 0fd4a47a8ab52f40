"""The records of a JSON file or of Python rows, each with its place, and the fields in them."""

import html
import json
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from string import ascii_uppercase
from typing import Any

from dcmn_plugin.data.entries import attempted
from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.files import Source, opens_a_document, parse_json
from dcmn_plugin.data.passage import Passage

_VALUE_START = re.compile(r"[^\s,]")
_QUESTION_FIELD = re.compile(r'(?<!\\)"question"\s*:', re.IGNORECASE)
_ENTITY = re.compile(r"&(?:#\d{1,7}|#x[\da-fA-F]{1,6}|[A-Za-z]+\d*);")
ROWS_NAME = "<rows>"


class Record:
    """A JSON object whose keys match in any letter case."""

    def __init__(self, value: Any) -> None:
        if not isinstance(value, dict):
            raise InputError(f"expected a JSON object, not {value!r:.40}")
        self.fields = {key.strip().lower(): field for key, field in value.items()}
        if len(self.fields) < len(value):
            raise InputError(f"two keys differ only in case or spacing: {', '.join(value)}")

    def get(self, key: str) -> Any:
        return self.fields.get(key)

    def require(self, key: str) -> Any:
        if self.get(key) is None:
            raise InputError(f'"{key}" is missing or null; the keys are: {", ".join(self.fields) or "none"}')
        return self.fields[key]

    def require_list(self, key: str) -> list[Any]:
        return as_list(self.require(key), f'"{key}"')


def as_list(value: Any, name: str) -> list[Any]:
    if not isinstance(value, list):
        raise InputError(f"{name} must be a list, not {value!r:.40}")
    return value


def letter(index: int) -> str:
    """After Z come AA and AB."""
    return (letter(index // 26 - 1) if index >= 26 else "") + ascii_uppercase[index % 26]


def loose(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def without_entities(fields: dict[str, Any]) -> dict[str, Any]:
    """Some services escape every text for HTML. One that also has a bare `<` or `&` means its entities."""
    texts = [each for value in fields.values() for each in (value if isinstance(value, list) else [value])]
    whole = " ".join(each for each in texts if isinstance(each, str))
    if "&" not in whole or re.search(r'[<>"&]', _ENTITY.sub("", whole)):
        return fields

    def decoded(value: Any) -> Any:
        return _ENTITY.sub(lambda match: html.unescape(match[0]), value) if isinstance(value, str) else value

    return {
        name: list(map(decoded, value)) if isinstance(value, list) else decoded(value)
        for name, value in fields.items()
    }


@dataclass(frozen=True)
class JsonValue:
    """`question_sources` has the `FILE:LINE` of each `question` field in `text`, the value as written."""

    value: Any
    source: str
    question_sources: tuple[str, ...] = ()
    text: str = ""

    def sources(self, questions: int) -> tuple[str, ...]:
        return (
            self.question_sources if len(self.question_sources) == questions else (self.source,) * questions
        )


def json_values(file: Source) -> Iterator[JsonValue | InputError]:
    """JSON lines are passed on as they are read."""
    lines = file.lines()
    if (first := next(lines, None)) is None:
        return
    if opens_a_document(first[1]):
        yield from _document_values(file.text(code_pages=()), file.path)
        return
    for number, line in chain([first], lines):
        yield attempted(_line_value, line, file.path, number)


def _line_value(line: str, path: str, number: int) -> JsonValue:
    if line.strip() == "{" or line.lstrip().startswith("["):
        raise InputError("expected JSON lines: one whole object on each line, in no list", f"{path}:{number}")
    return JsonValue(parse_json(line, path, number), f"{path}:{number}")


def json_list_items(file: Source) -> Iterator[JsonValue]:
    text, path = file.text(code_pages=()), file.path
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
        yield JsonValue(
            value, source, tuple(source_at(field.start()) for field in fields), text[start.start() : end]
        )


def python_rows(data: Any) -> Iterator[JsonValue | Passage]:
    """The values that JSON would give, without importing any library. Rows count from 1, as lines do."""
    for number, row in enumerate(_rows(data), 1):
        yield row if isinstance(row, Passage) else JsonValue(_plain(row), f"{ROWS_NAME}:{number}")


def _rows(data: Any) -> Iterable[Any]:
    if isinstance(data, Mapping) and data and all(hasattr(each, "column_names") for each in data.values()):
        raise InputError(f"choose one split of the dataset: {', '.join(map(str, data))}", ROWS_NAME)
    if isinstance(data, Passage | Mapping):
        return [data]
    if hasattr(data, "columns") and hasattr(data, "iloc"):  # pandas iterates over its columns' names
        return data.to_dict("records")
    if not isinstance(data, Iterable) and not hasattr(data, "__getitem__"):
        raise InputError(f"expected a path or rows of questions, not {data!r:.40}", ROWS_NAME)
    return data


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):  # an array, a tensor or one of their scalars
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(name): _plain(field) for name, field in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    is_missing = type(value).__name__ in ("NAType", "NaTType") or (
        isinstance(value, float) and math.isnan(value)
    )
    return None if is_missing else value
