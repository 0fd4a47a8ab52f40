"""A record's options: a list of texts, a field for each, or texts with labels."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from more_itertools import rstrip

from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.fields.names import OPTION_MARK_NAMES, OPTION_TEXT_NAMES
from dcmn_plugin.data.records import as_list
from dcmn_plugin.data.tables import column_key
from dcmn_plugin.data.tables.cells import cell_text


@dataclass(frozen=True)
class Options:
    """`labels` are the record's own names for its options. `marked` has those that it marks as right."""

    texts: tuple[str, ...]
    labels: tuple[str, ...] = ()
    marked: tuple[int, ...] = ()
    # Those that the texts themselves brought.
    inner_labels: tuple[str, ...] = ()


def options_in_cells(cells: Iterable[Any]) -> Options:
    texts = tuple(rstrip((cell_text(cell).strip() for cell in cells), lambda option: not option))
    if "" in texts:
        raise InputError(f"option {texts.index('') + 1} is empty, but a later one is not")
    return Options(texts)


def options_with_distractors(right: Any, wrong: Iterable[Any]) -> Options:
    """In alphabetical order, or the key would always be the first."""
    key = cell_text(right).strip()
    if not key:
        raise InputError("beside wrong answers there must be the text of the correct answer")
    texts = tuple(sorted([key, *options_in_cells(wrong).texts], key=str.casefold))
    return Options(texts, marked=(texts.index(key),))


def options_in_one_field(value: Any, name: str) -> Options:
    if isinstance(value, Mapping) and isinstance(value.get("text"), list):  # ARC on the Hugging Face hub
        return _labelled(value["text"], as_list(value.get("label") or [], f'the labels of "{name}"'))
    if isinstance(value, Mapping):  # {"A": "Oak", "B": "Copper"}
        given = {label: text for label, text in value.items() if text is not None}
        return _labelled(list(given.values()), list(given))
    if not as_list(value, f'"{name}"') or not all(isinstance(option, Mapping) for option in value):
        return Options(tuple(value))
    objects = [{column_key(key): field for key, field in option.items()} for option in value]
    texts = [_first(option, OPTION_TEXT_NAMES, option) for option in objects]
    marks = [_first(option, OPTION_MARK_NAMES, None) for option in objects]
    options = _labelled(texts, [option["label"] for option in objects if "label" in option])
    marked = tuple(index for index, mark in enumerate(marks) if str(mark).lower() in ("true", "1", "yes"))
    return Options(options.texts, options.labels, marked)


def _first(fields: dict[str, Any], names: Iterable[str], default: Any) -> Any:
    return next((fields[name] for name in names if name in fields), default)


def _labelled(texts: list[Any], labels: list[Any]) -> Options:
    if labels and len(labels) != len(texts):
        raise InputError(f"{len(texts)} options have {len(labels)} labels")
    return Options(tuple(texts), tuple(str(label).strip().casefold() for label in labels))
