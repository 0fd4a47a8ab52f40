"""Works out which of a record's fields is the passage, the question and so on, by names and settings."""

import re
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from operator import itemgetter
from string import ascii_lowercase
from typing import Any

from allennlp.common.checks import ConfigurationError
from more_itertools import map_reduce

from dcmn_plugin.data.fields.keys import ANSWER_FORMATS
from dcmn_plugin.data.fields.names import (
    DISTRACTOR_LISTS,
    DISTRACTOR_PREFIXES,
    NAMES,
    NO_QUESTION,
    NOT_ONLY_KEY_NAMES,
    OPTION_PREFIXES,
    Name,
    is_key_name,
    spellings,
)
from dcmn_plugin.data.records import Record
from dcmn_plugin.data.tables import column_key

FIELDS = ("passage", "question", "options", "answer", "id", "type", "category", "number", "passage_id")
OPTION_FIELD = re.compile(r"option([a-z]|\d{1,3})")

# Each field that a user has named, with its names. With none, the user does without the field.
Mapped = tuple[tuple[str, tuple[str, ...]], ...]
ADVICE = "; to read other names, set the reader's columns"
_NUMERALS = [str(number) for number in range(1000)]
_LABEL_ORDERS = (list(ascii_lowercase), _NUMERALS, _NUMERALS[1:])
_LABELS = frozenset([*ascii_lowercase, *_NUMERALS])


@dataclass(frozen=True)
class Settings:
    columns: dict[str, Any] = field(default_factory=dict)
    answer_format: str | None = None
    sheet: str | None = None
    repeat_passage: bool = False
    keys_are_optional: bool = False

    def __post_init__(self) -> None:
        if self.answer_format is not None and self.answer_format not in ANSWER_FORMATS:
            formats = ", ".join(ANSWER_FORMATS)
            raise ConfigurationError(f"answer_format is one of {formats}, not {self.answer_format!r}")
        for name, headings in self.columns.items():
            _check_column(name, headings)

    @property
    def mapped(self) -> Mapped:
        return tuple((name, _as_tuple(headings)) for name, headings in self.columns.items() if headings != [])


def _as_tuple(headings: Any) -> tuple[Any, ...]:
    return () if headings is None else tuple(headings) if isinstance(headings, list) else (headings,)


def _check_column(name: str, headings: Any) -> None:
    if name not in FIELDS and not OPTION_FIELD.fullmatch(column_key(name)):
        raise ConfigurationError(f"columns maps {', '.join(FIELDS)} and option_a onwards, not {name!r}")
    if headings is None and name in FIELDS and name != "options":
        return
    listed = headings if name == "options" and isinstance(headings, list) else [headings]
    if not all(isinstance(heading, str) and column_key(heading) for heading in listed):
        raise ConfigurationError(f"columns.{name} must name a column in quotes, not {headings!r}")


@dataclass
class Shape:
    """`fields` gives the record's name for each of ours. `option_fields` is used when each option has one."""

    names: tuple[str, ...]
    fields: dict[str, str] = field(default_factory=dict)
    option_fields: list[str] = field(default_factory=list)
    options_have_gap: bool = False
    options_are_distractors: bool = False
    needs_question: bool = True
    counts: str | None = None
    # The names in a user's `columns` that the record lacks, by field.
    lacking: dict[str, str] = field(default_factory=dict)

    @cached_property
    def spelt(self) -> dict[str, tuple[str, str]]:
        """Each name's `spellings`, worked out once: a wide table overflows their cache."""
        return {name: spellings(name) for name in self.names}

    @cached_property
    def by_spelling(self) -> dict[str, list[str]]:
        return dict(
            map_reduce(
                ((key, name) for name, keys in self.spelt.items() for key in keys),
                itemgetter(0),
                itemgetter(1),
            )
        )

    @property
    def used(self) -> list[str]:
        return [*self.fields.values(), *self.option_fields]

    @property
    def unused(self) -> list[str]:
        used = set(self.used)
        return [name for name in self.names if name and name not in used]

    @cached_property
    def second_keys(self) -> list[str]:
        return list(filter(is_key_name, self.unused))

    @property
    def missing(self) -> list[str]:
        """The fields without which there is no question, by the names that were looked for."""
        needed = [name for role, name in self.lacking.items() if role in ("passage", "question", "options")]
        if self.needs_question and "question" not in self.fields | self.lacking:
            needed.append("question")
        return needed

    @property
    def key_may_be_other(self) -> bool:
        """A `label` may be a topic, and a `key` a database's."""
        return not self.counts and spellings(self.fields.get("answer", ""))[0] in NOT_ONLY_KEY_NAMES

    @property
    def has_options(self) -> bool:
        return bool(self.option_fields or "options" in self.fields) and not self.options_have_gap


@lru_cache(256)
def shape_of(names: tuple[str, ...], mapped: Mapped, is_table: bool = False, nested: bool = False) -> Shape:
    """A `nested` record is an entry of `questions`, and so has no passage of its own."""
    shape, given = Shape(names), dict(mapped)
    for role, headings in mapped:
        if role == "options" and len(headings) > 1:
            shape.option_fields = [_mapped(shape, role, heading) for heading in headings]
        elif headings and role in NAMES and (name := _mapped(shape, role, headings[0])):
            shape.fields[role] = name
    shape.needs_question = given.get("question") != ()
    # In JSON, a list named `options` wins over fields for each option. In a table, they win.
    if "options" not in given and (is_table or not _find(shape, "options")):
        _find_option_fields(shape, given)
    left_out = {
        "passage": nested,
        "passage_id": not is_table,
        "questions": nested or is_table,
        "options": bool(shape.option_fields),
        "number": not (nested or is_table) and bool(_find(shape, "questions")),
    }
    for role, rows in NAMES.items():
        if role not in given and not left_out.get(role):
            _find_field(shape, role, rows)
    if shape.missing == ["question"] and "questions" not in shape.fields and "passage" not in given:
        _take_text_for_question(shape)
    shape.options_are_distractors |= spellings(shape.fields.get("options", ""))[0] in DISTRACTOR_LISTS
    return shape


def _take_text_for_question(shape: Shape) -> None:
    if shape.has_options and spellings(shape.fields.get("passage", ""))[0] == "text":
        shape.fields["question"] = shape.fields.pop("passage")
    elif shape.has_options and not _find(shape, "passage") and "passage" not in shape.fields:
        _find_field(shape, "question", ["content", "title"])


def shaped(record: Any, mapped: Mapped, nested: bool = False) -> tuple[dict[str, Any], Shape]:
    if isinstance(inner := Record(record).get("question"), dict):  # ARC keeps its stem and choices in there
        record = {name: value for name, value in record.items() if value is not inner} | inner
    values = {name: value for name, value in record.items() if not name.startswith("_") or mapped}
    # A null is a field left out, except where that would hide an empty passage or option.
    whole = shape_of(tuple(values), mapped, nested=nested)
    kept = {whole.fields.get("passage"), *whole.option_fields}
    names = tuple(name for name, value in values.items() if value is not None or name in kept)
    return values, shape_of(names, mapped, nested=nested)


def _find(shape: Shape, wanted: str, taken: Container[str] = ()) -> str | None:
    """A name as it is typed wins over the same name with other punctuation, or with a remark."""
    key = spellings(wanted)[0]
    matches = [name for name in shape.by_spelling.get(key, ()) if name not in taken]
    return min(
        matches, key=lambda name: (name.strip().lower() != wanted, shape.spelt[name][0] != key), default=None
    )


def _mapped(shape: Shape, role: str, heading: str) -> str:
    if (name := _find(shape, heading)) is None:
        shape.lacking[role] = ", ".join(filter(None, [shape.lacking.get(role), heading]))
    return name or ""


def _find_field(shape: Shape, role: str, rows: Iterable[str | Name]) -> None:
    taken = set(shape.used)
    for row in (Name(row) if isinstance(row, str) else row for row in rows):
        if row.beside and not _find(shape, row.beside):
            continue
        if row.name == NO_QUESTION:
            shape.needs_question = False
            return
        if name := _find(shape, row.name, taken):
            shape.fields[role] = name
            shape.counts = row.counts or shape.counts
            return


def _find_option_fields(shape: Shape, given: dict[str, tuple[str, ...]]) -> None:
    """`option_a`, `option_b` and so on, or the same with numbers, in that order wherever they stand."""
    renamed = {
        match[1]: _mapped(shape, "options", headings[0])
        for role, headings in given.items()
        if (match := OPTION_FIELD.fullmatch(column_key(role)))
    }
    # Beside a column named `options`, one named A or "answer 1" is something else.
    for prefix in ["option"] if _find(shape, "options") else (*OPTION_PREFIXES, *DISTRACTOR_PREFIXES):
        labelled = _labelled(shape, prefix) | (renamed if prefix == "option" else {})
        order = max(_LABEL_ORDERS, key=lambda labels: _run(labels, labelled))
        length = _run(order, labelled)
        # A lone letter far from the run, such as N, heads some other column.
        strays = labelled.keys() - order[:length] if prefix else labelled.keys() & order[length : length + 3]
        if length > 1 or (length and (strays or prefix in DISTRACTOR_PREFIXES)):
            shape.option_fields = [labelled[label] for label in order[:length]]
            shape.options_have_gap = bool(strays)
            shape.options_are_distractors = prefix in DISTRACTOR_PREFIXES
            return


def _labelled(shape: Shape, prefix: str) -> dict[str, str]:
    labelled: dict[str, str] = {}
    for name in sorted(
        shape.unused, key=lambda name: len(set(shape.spelt[name]))
    ):  # those with a remark last
        labels = (key.removeprefix(prefix) for key in shape.spelt[name] if key.startswith(prefix))
        if label := next(filter(_LABELS.__contains__, labels), None):
            labelled.setdefault(label, name)
    if "r" not in labelled:  # until there is an option R, `options` is a plural
        labelled.pop("s", None)
    return labelled


def _run(labels: list[str], labelled: dict[str, str]) -> int:
    return next((count for count, label in enumerate(labels) if label not in labelled), len(labels))
