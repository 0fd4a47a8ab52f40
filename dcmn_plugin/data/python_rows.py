"""Turns Python objects into the values that JSON would give, without importing their libraries."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.json_values import JsonValue
from dcmn_plugin.data.passage import Passage

ROWS_NAME = "<rows>"


def python_rows(data: Any) -> Iterator[JsonValue | Passage]:
    """Rows count from 1, as lines do."""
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
