"""Works out what a set's keys mean. A `2` may be a count from 0, a count from 1, or an option's text."""

import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from dcmn_plugin.data.entries import attempted
from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.records import letter_index, loose, text_indices

logger = logging.getLogger(__name__)

_WHOLE_NUMBER = re.compile(r"(\d{1,9})(\.0+)?")
_LETTER_PREFIX = re.compile(r"^(option|choice|answer)[ _]+", re.IGNORECASE)
_LETTER_AND_TEXT = re.compile(r"\(?([a-z]) ?[.):\-\u2013]\s*(.+)", re.IGNORECASE | re.DOTALL)
_JOINED_LETTERS = re.compile(r"[A-H]{2,8}")
_BETWEEN_KEYS = re.compile(r"[,;/&+|]|\b(?:and|or)\b|(?<=\b\w) (?=\w\b)", re.IGNORECASE)
_TRUTH = {"true": "1", "t": "1", "yes": "1", "false": "0", "f": "0", "no": "0"}
_BASES = ("from_0", "from_1")


@dataclass(frozen=True, eq=False)
class AnswerCell:
    text: str
    options: tuple[str, ...]
    source: str
    labels: tuple[str, ...] = ()


# For each cell, the option that it names under each format that fits it.
Readings = dict[AnswerCell, dict[str, int]]
# For each cell, its format and its option, or why it has none.
Keys = dict[AnswerCell, tuple[str, int] | InputError]


def by_letter(cell: AnswerCell) -> int | None:
    """`B`, `Option B`, or `B) Copper` if that is the text of option B."""
    if both := _LETTER_AND_TEXT.fullmatch(cell.text):
        index = letter_index(both[1], len(cell.options), cell.labels)
        if index is not None and loose(cell.options[index]).rstrip(".") == loose(both[2]).rstrip("."):
            return index
    return letter_index(_LETTER_PREFIX.sub("", cell.text), len(cell.options), cell.labels)


def by_text(cell: AnswerCell) -> int | None:
    matches, both = text_indices(cell.text, cell.options), _LETTER_AND_TEXT.fullmatch(cell.text)
    if both and matches and loose(cell.options[matches[0]]) != loose(cell.text):
        named = letter_index(both[1], len(cell.options), cell.labels)
        matches = [at for at in matches if at == named]  # `B) Copper`, where Copper is C, could mean either
    return matches[0] if len({cell.options[index] for index in matches}) == 1 else None


def whole_number(text: str) -> int | None:
    number = _WHOLE_NUMBER.fullmatch(text)
    return int(number[1]) if number else None


def _by_number(cell: AnswerCell, first: int) -> int | None:
    number = whole_number(cell.text)
    return number - first if number is not None and 0 <= number - first < len(cell.options) else None


def _by_truth(cell: AnswerCell) -> int | None:
    if len(cell.options) != 2:
        return None
    values, key = (
        [_TRUTH.get(loose(option).rstrip(".")) for option in cell.options],
        str(whole_number(cell.text)),
    )
    return values.index(key) if set(values) == {"0", "1"} and key in values else None


ANSWER_FORMATS: dict[str, tuple[str, Callable[[AnswerCell], int | None]]] = {
    "letter": ("be letters", by_letter),
    "from_0": ("count from 0", lambda cell: _by_number(cell, 0)),
    "from_1": ("count from 1", lambda cell: _by_number(cell, 1)),
    "text": ("be the options' text", by_text),
    "true_false": ("mean True by 1 and False by 0", _by_truth),
}


def setting_advice(choices: str, example: str) -> str:
    settings = f"{{type: 'auto', answer_format: '{example}'}}"
    return f'set the reader\'s answer_format to {choices}, as in --reader "{settings}"'


def readings_of(cell: AnswerCell) -> dict[str, int]:
    return {name: index for name, (_, read) in ANSWER_FORMATS.items() if (index := read(cell)) is not None}


def column_keys(cells: Sequence[AnswerCell]) -> Keys:
    """The column must make sense in only one way. Raises `InputError` if most of it could mean two things."""
    readings = {cell: found for cell in cells if (found := readings_of(cell))}
    keys: Keys = {cell: _unreadable(cell) for cell in cells if cell not in readings}
    if _shared_formats(readings):
        return keys | _agreed(readings)
    # A mixed column: its counts must still agree with each other, and each other cell stands alone.
    counts = {cell: found for cell, found in readings.items() if found.keys() & _BASES}
    for group in [counts, *({cell: found} for cell, found in readings.items() if cell not in counts)]:
        try:
            keys |= _agreed(group) if _shared_formats(group) else _by_majority(group)
        except InputError as error:
            if 2 * len(group) > len(readings):
                raise
            keys |= dict.fromkeys(group, error)
    return keys


def refuse_several(cell: AnswerCell) -> None:
    """Such as `A, C`, `AC`, `1 and 3` or `[0, 2]`."""
    if readings_of(cell):
        return
    parts = set(cell.text if _JOINED_LETTERS.fullmatch(cell.text) else _BETWEEN_KEYS.split(cell.text))
    named = [readings_of(replace(cell, text=text)) for part in parts if (text := part.strip(" []'\""))]
    if len(named) > 1 and all(named):
        raise InputError(f"answer {cell.text!r:.40} names several options")


def _unreadable(cell: AnswerCell) -> InputError:
    if several := attempted(refuse_several, cell):
        return several
    options = f"one of its {len(cell.options)} options"
    return InputError(f"answer {cell.text!r:.40} is not the letter, number or text of {options}")


def _shared_formats(readings: Readings) -> list[str]:
    return [name for name in ANSWER_FORMATS if all(name in found for found in readings.values())]


def _agreed(readings: Readings) -> Keys:
    formats = _shared_formats(readings)
    if "letter" in formats and all(cell.labels for cell in readings):
        formats = [name for name in formats if name not in _BASES]  # a number follows its label
    for cell, found in readings.items():
        if len({cell.options[found[name]] for name in formats}) > 1:
            choices = " or ".join(
                f"{name} ({cell.text!r:.40} is then {cell.options[found[name]]!r:.40})" for name in formats
            )
            cause = f"the answers could {_meanings(formats)}; {setting_advice(choices, formats[-1])}"
            raise InputError(cause, cell.source)
    if formats == ["from_0"]:
        _check_zeros(readings)
    return {cell: (formats[0], found[formats[0]]) for cell, found in readings.items()}


def _check_zeros(readings: Readings) -> None:
    """The zeros are all the evidence that a column counts from 0, and a slip of the hand also makes one."""
    zeros = [cell for cell, found in readings.items() if found["from_0"] == 0]
    expected = sum(1 / len(cell.options) for cell in readings)
    if not zeros or expected < 2.5 or len(zeros) > expected / 2:
        return
    cause = (
        f"this key is 0, as only {len(zeros)} of {len(readings)} are: the answers could count from 0, "
        f"or from 1 with a mistake here; correct it, or {setting_advice('from_0 or from_1', 'from_0')}"
    )
    if len(zeros) <= max(1, expected / 5):
        raise InputError(
            "\n".join([cause, *(f"{cell.source}: so is this" for cell in zeros[1:10])]), zeros[0].source
        )
    logger.warning("%s: read as counting from 0, but %s", zeros[0].source, cause)


def _by_majority(counts: Readings) -> Keys:
    """Some keys can count only from 0, and others only from 1."""
    only = {base: [cell for cell in counts if counts[cell].keys() & _BASES == {base}] for base in _BASES}
    rare, usual = sorted(_BASES, key=lambda base: len(only[base]))
    if len(only[usual]) < 3 * len(only[rare]):
        above, below = sorted(_BASES, key=lambda base: list(counts).index(only[base][0]))
        first, second = only[above][0], only[below][0]
        cause = f"answer {second.text!r:.40} must {_meanings([below])}, but those above {_meanings([above])}"
        advice = setting_advice("from_0 or from_1", usual)
        raise InputError(f"{cause}, such as that at {first.source}; {advice}", second.source)
    return {
        cell: (usual, found[usual])
        if usual in found
        else InputError(
            f"answer {cell.text!r:.40} must {_meanings([rare])}, but the others {_meanings([usual])}"
        )
        for cell, found in counts.items()
    }


def _meanings(formats: list[str]) -> str:
    return " or ".join(ANSWER_FORMATS[name][0] for name in formats)
