"""The settings that override what a reader would work out from a file."""

import re
from dataclasses import dataclass, field
from typing import Any

from allennlp.common.checks import ConfigurationError

from dcmn_plugin.data.fields.key_column import ANSWER_FORMATS
from dcmn_plugin.data.tables import column_key

FIELDS = ("passage", "question", "options", "answer", "id", "type", "category", "passage_id")
OPTION_FIELD = re.compile(r"option([a-z]|\d{1,3})")

# Each field that a user has named, with its names. With none, the user does without the field.
Mapped = tuple[tuple[str, tuple[str, ...]], ...]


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
