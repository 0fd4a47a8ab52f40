"""Finds the questions in JSON that wraps them in anything, or that links them to passages by id."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Any

from dcmn_plugin.data.entries import Entry, Note, Skipped
from dcmn_plugin.data.fields.doubts import is_prose, other_kind
from dcmn_plugin.data.fields.names import NAMES, is_key_name, spellings
from dcmn_plugin.data.fields.shape import Mapped, shape_of, shaped
from dcmn_plugin.data.found import listed
from dcmn_plugin.data.passage import NO_PASSAGE
from dcmn_plugin.data.records import JsonValue, loose, without_entities

DEEPEST = 20
_STRING_OR_OBJECT = re.compile(r'"(?:[^"\\]++|\\.)*+"|(\{)', re.DOTALL)
_LINK_NAMES = {spellings(str(name))[0] for name in NAMES["passage_id"]}
_ID_NAMES = {"id", "key", "code", "slug", "name", "title", "number", *_LINK_NAMES}
_BODY_NAMES = ("text", "body", "content", "paragraphs", "passage", "passagetext")


@dataclass
class _Asked:
    """`path` leads to the question. `holder` is the object that lists it or that gave it its passage."""

    fields: dict[str, Any]
    path: str
    holder: dict[str, Any] = field(default_factory=dict)
    passage: str = ""
    link: str = ""


# Passages by their ids. An id that two of them have names neither.
Index = dict[str, str | None]


def passage_text(value: Any, depth: int = 0) -> str:
    """A passage may be a list of paragraphs, or an object with a title and a text."""
    if isinstance(value, dict) and depth < DEEPEST:
        fields = {spellings(name)[0]: each for name, each in value.items()}
        return next(filter(None, (passage_text(fields.get(name), depth + 1) for name in _BODY_NAMES)), "")
    if isinstance(value, list) and depth < DEEPEST:
        return "\n".join(filter(None, (passage_text(each, depth + 1) for each in value)))
    return value if isinstance(value, str) and value.strip() else ""


def unnested(record: JsonValue, mapped: Mapped) -> Iterator[JsonValue | Entry]:
    """The record as input lines. One that is a line already, or that holds no question, stays as it is."""
    document = _Document(record, mapped)
    if not isinstance(value := record.value, dict):
        yield record
    elif document.is_question(value) or document.is_question(value := _with_options(value)):
        yield replace(record, value=document.tidied(value))
    elif not document.is_line(value) and (asked := document.walk(value, "", 0)[0]):
        yield from document.lines(asked)
    elif kind := "questions" not in shaped(value, mapped)[1].fields and other_kind(value.items(), False):
        yield Skipped(kind, record.source)
    else:
        yield record


def first_objects(value: dict[str, Any]) -> list[dict[str, Any]]:
    """The first question, after the object around it if there is one."""
    asked = _Document(JsonValue(value, ""), ()).walk(value, "", 0)[0]
    if not asked or not asked[0].path:
        return [value]
    return [asked[0].holder | {"questions": []}, asked[0].fields]


class _Document:
    def __init__(self, record: JsonValue, mapped: Mapped) -> None:
        self.record, self.mapped = record, mapped
        self.own_columns = tuple(each for each in mapped if each[0] not in ("passage", "id"))
        # The path of each text or field outside the questions that may be a passage, or the keys.
        self.texts: dict[str, str] = {}
        self.keys: list[str] = []

    def is_question(self, value: dict[str, Any]) -> bool:
        values, shape = shaped(value, self.own_columns, nested=True)
        options = values.get(shape.fields.get("options", "")) or any(map(values.get, shape.option_fields))
        is_listing = isinstance(options, list) and isinstance(options[0], list)
        is_asked = "question" in shape.fields or "answer" in shape.fields or isinstance(options, list)
        return bool(options) and is_asked and not is_listing and not isinstance(value.get("questions"), list)

    def is_line(self, value: dict[str, Any]) -> bool:
        """Whether it has a passage and questions, as we write them."""
        entries = value.get("questions")
        return (
            (isinstance(value.get("passage"), str) or NO_PASSAGE in value)
            and isinstance(entries, list)
            and all(isinstance(each, dict) and "question" in each for each in entries)
            and not any(other_kind(each.items(), bool(each.get("options"))) for each in entries)
        )

    def tidied(self, question: dict[str, Any]) -> dict[str, Any]:
        """A passage stays as it is, since evidence is given as offsets in it."""
        if "&" not in str(question):
            return question
        passage = shaped(question, self.mapped)[1].fields.get("passage")
        return question | without_entities({name: each for name, each in question.items() if name != passage})

    def walk(self, value: Any, path: str, depth: int) -> tuple[list[_Asked], Index]:
        """The questions inside, each with the nearest passage that it names or stands under."""
        if isinstance(value, str) and is_prose(path.rpartition(".")[2], value):
            self.texts[value] = path
        if not isinstance(value, list | dict) or depth > DEEPEST:
            return [], {}
        if isinstance(value, dict) and self.is_question(value := _with_options(_zipped(value))):
            return [self._asked(value, path)], {}
        asked: list[_Asked] = []
        index: Index = {}
        rest = {}
        has_question = isinstance(value, list) and any(
            isinstance(e, dict) and self.is_question(e) for e in value
        )
        for name, child in value.items() if isinstance(value, dict) else enumerate(value):
            place = f"{path}[{name}]" if isinstance(value, list) else f"{path}.{name}".lstrip(".")
            inner, passages = self.walk(child, place, depth + 1)
            is_listed = isinstance(value, list) and isinstance(child, dict)
            if not inner and is_listed and (has_question or self._has_wording(child)):
                inner, passages = [self._asked(child, place)], {}
            if not inner and isinstance(name, str):
                rest[name] = child
                self.keys += [place] * (is_key_name(name) and isinstance(child, list | dict))
                if " " in (text := passage_text(child)):
                    passages.setdefault(loose(name), text)
            asked += inner
            for code, passage in passages.items():
                index[code] = passage if index.get(code, passage) == passage else None
        text, link = self._passage_and_link(rest) if rest else ("", "")
        ids = (each for name, each in rest.items() if spellings(name)[0] in _ID_NAMES)
        index |= {loose(str(code)): text for code in ids if text and isinstance(code, str | int)}
        for each in (each for each in asked if not each.passage):
            each.link = each.link or link
            each.passage = index.get(loose(each.link)) or text
            each.holder = rest if text and each.passage == text else each.holder or rest
        return asked, index

    def _has_wording(self, value: dict[str, Any]) -> bool:
        name = shaped(value, self.own_columns, nested=True)[1].fields.get("question", "text")
        return name.lower() != "text" and isinstance(value.get(name), str)

    def _asked(self, value: dict[str, Any], path: str) -> _Asked:
        wording = shaped(value, self.own_columns, nested=True)[1].fields.get("question")
        text, link = self._passage_and_link({name: each for name, each in value.items() if name != wording})
        return _Asked(value, path, passage=text, link=link)

    def _passage_and_link(self, fields: dict[str, Any]) -> tuple[str, str]:
        names = [name for name, each in fields.items() if each not in (None, "")]
        shape = shape_of((*names, "questions"), self.mapped)
        text = passage_text(fields.get(shape.fields.get("passage", "")))
        links = (fields[name] for name in names if spellings(name)[0] in _LINK_NAMES)
        link = next((str(each) for each in links if isinstance(each, str | int)), "")
        if isinstance(code := fields.get(shape.fields.get("passage", "")), int) or _is_id(text):
            return "", link or str(code)
        return text, link if dict(self.mapped).get("passage") != () else ""

    def lines(self, asked: list[_Asked]) -> Iterator[JsonValue | Entry]:
        name = next(iter(dict(self.mapped).get("passage", ())), "passage")
        for _, same in groupby(asked, lambda each: (each.passage, id(each.holder))):
            group, entries, sources = list(same), [], []
            for each in group:
                has_options = self.is_question(each.fields)
                if (kind := other_kind(each.fields.items(), has_options)) or not has_options:
                    yield Skipped(kind or "without options", self._source(each))
                else:
                    entries.append(self.tidied(each.fields))
                    sources.append(self._source(each))
            if entries:
                passage = {name: group[0].passage} if group[0].passage else {NO_PASSAGE: True}
                line = _labels(group[0].holder, self.mapped) | passage | {"questions": entries}
                yield JsonValue(line, self.record.source, tuple(sources))
        yield from self._left_out(asked)

    def _left_out(self, asked: list[_Asked]) -> Iterator[Note]:
        used = {line for text in {each.passage for each in asked} for line in text.split("\n")}
        inside = {each.path for each in asked}
        texts = [
            path
            for text, path in self.texts.items()
            if not used.issuperset(text.split("\n")) and path.rpartition(".")[0] not in inside
        ]
        if texts and dict(self.mapped).get("passage") != ():
            yield Note(f"{self.record.source}: {listed(texts, 3)} may be a passage, but no question has it")
        if lost := [self._source(each) for each in asked if each.link and not each.passage]:
            yield Note(f"{listed(lost, 3)}: the question names a passage, but no one passage has that id")
        if keys := [path for path in self.keys if path.rpartition(".")[0] not in inside]:
            yield Note(
                f"{self.record.source}: {listed(keys, 3)} may hold keys, but only a question's own is read"
            )

    def _source(self, asked: _Asked) -> str:
        """A question that has no line to itself is placed by its path."""
        return self._lines.get(id(asked.fields)) or f"{self.record.source} ({asked.path})"

    @cached_property
    def _lines(self) -> dict[int, str]:
        """The parser gives no places, but its objects are in the order of their opening braces."""
        text, (path, _, first) = self.record.text, self.record.source.rpartition(":")
        starts = [match.start() for match in _STRING_OR_OBJECT.finditer(text) if match[1]]
        objects = list(_objects(self.record.value))
        if "\n" not in text or len(starts) != len(objects):
            return {}
        lines, line = {}, int(first)
        for each, start, before in zip(objects, starts, [0, *starts], strict=False):
            line += text.count("\n", before, start)
            lines[id(each)] = f"{path}:{line}"
        return lines


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    waiting = [value]
    while waiting:
        if isinstance(each := waiting.pop(), dict):
            yield each
            waiting += reversed(each.values())
        elif isinstance(each, list):
            waiting += reversed(each)


def _is_id(text: str) -> bool:
    return re.fullmatch(r"[\w-]{1,60}", text, re.ASCII) is not None


def _labels(holder: dict[str, Any], mapped: Mapped) -> dict[str, Any]:
    """The id and other single values of the object around some questions."""
    return {
        name: each
        for name, each in holder.items()
        if isinstance(each, str | int | float)
        and not is_prose("", str(each))
        and shape_of((name, "questions"), mapped).fields.keys() <= {"id", "type", "questions"}
    }


def _with_options(value: dict[str, Any]) -> dict[str, Any]:
    """A true-or-false question often leaves its options unsaid."""
    shape = shaped(value, (), nested=True)[1]
    key = str(value.get(shape.fields.get("answer", ""))).lower()
    if shape.has_options or shape.missing or key not in ("true", "false", "not given"):
        return value
    kind = str(value.get(shape.fields.get("type", ""), value.get("question_type"))).lower()
    has_third = key == "not given" or "given" in kind or "tfng" in kind
    return value if "yes" in kind else value | {"options": ["True", "False", *["Not Given"] * has_third]}


def _zipped(value: dict[str, Any]) -> dict[str, Any]:
    """RACE's form has one list of questions, one of options and one of answers."""
    texts, options, keys = (value.get(name) for name in ("questions", "options", "answers"))
    if not (isinstance(texts, list) and isinstance(options, list) and len(texts) == len(options)):
        return value
    has_keys = isinstance(keys, list) and len(keys) == len(texts)
    entries = [
        {"question": text, "options": options[at], "answers": value["answers"][at] if has_keys else None}
        for at, text in enumerate(texts)
    ]
    kept = {
        name: each for name, each in value.items() if name != "options" and not (has_keys and each is keys)
    }
    return kept | {"questions": entries}
