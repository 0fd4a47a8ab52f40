"""Works out what a table's answer column means. A cell `2` may be a count from 0, from 1, or an option."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.records import letter_index, text_indices

_WHOLE_NUMBER = re.compile(r"(\d{1,9})(\.0+)?")
_LETTER_PREFIX = re.compile(r"^(option|choice|answer)[ _]+", re.IGNORECASE)


@dataclass(frozen=True)
class AnswerCell:
    text: str
    options: tuple[str, ...]
    source: str


def _by_letter(cell: AnswerCell) -> int | None:
    return letter_index(_LETTER_PREFIX.sub("", cell.text), len(cell.options))


def _by_text(cell: AnswerCell) -> int | None:
    matches = text_indices(cell.text, cell.options)
    return matches[0] if len({cell.options[index] for index in matches}) == 1 else None


def _by_number(cell: AnswerCell, first: int) -> int | None:
    number = _WHOLE_NUMBER.fullmatch(cell.text)
    return int(number[1]) - first if number and 0 <= int(number[1]) - first < len(cell.options) else None


ANSWER_FORMATS: dict[str, tuple[str, Callable[[AnswerCell], int | None]]] = {
    "letter": ("be letters", _by_letter),
    "from_0": ("count from 0", lambda cell: _by_number(cell, 0)),
    "from_1": ("count from 1", lambda cell: _by_number(cell, 1)),
    "text": ("be the options' text", _by_text),
}


def answer_indices(cells: Sequence[AnswerCell], answer_format: str | None) -> list[int | None]:
    """A blank cell gives None. With no `answer_format`, the column must make sense in only one way."""
    formats = list(ANSWER_FORMATS) if answer_format is None else [answer_format]
    readings = {cell: _readings(cell, formats) for cell in cells if cell.text}
    if _shared_formats(readings):
        keys = _settle(readings)
    else:
        # A mixed column: its counts must still agree with each other, and each other cell stands alone.
        counts = {cell: found for cell, found in readings.items() if {"from_0", "from_1"} & found.keys()}
        keys = _settle(counts)
        for cell in (cell for cell in readings if cell not in counts):
            keys |= _settle({cell: readings[cell]})
    return [keys.get(cell) for cell in cells]


def _readings(cell: AnswerCell, formats: list[str]) -> dict[str, int]:
    found = {name: index for name in formats if (index := ANSWER_FORMATS[name][1](cell)) is not None}
    if not found:
        wanted = (
            "the letter, number or text" if len(formats) > 1 else f"(as answer_format is {formats[0]}) that"
        )
        cause = f"answer {cell.text!r:.40} is not {wanted} of one of its {len(cell.options)} options"
        raise InputError(cause, cell.source)
    return found


def _shared_formats(readings: dict[AnswerCell, dict[str, int]]) -> list[str]:
    return [name for name in ANSWER_FORMATS if all(name in found for found in readings.values())]


def _settle(readings: dict[AnswerCell, dict[str, int]]) -> dict[AnswerCell, int]:
    formats = list(ANSWER_FORMATS)
    for cell, found in readings.items():
        if not found.keys() & formats:
            cause = f"answer {cell.text!r:.40} must {_meanings(list(found))}"
            raise InputError(f"{cause}, but those above {_meanings(formats)}", cell.source)
        formats = [name for name in formats if name in found]
    for cell, found in readings.items():
        if len({cell.options[found[name]] for name in formats}) > 1:
            advice = f"set the reader's answer_format to {' or '.join(formats)}"
            raise InputError(f"the answers could {_meanings(formats)}; {advice}", cell.source)
    return {cell: found[formats[0]] for cell, found in readings.items()}


def _meanings(formats: list[str]) -> str:
    return " or ".join(ANSWER_FORMATS[name][0] for name in formats)
