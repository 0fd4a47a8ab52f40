"""Reads a key that needs no others to make sense: by a setting, its field's name or the options' labels."""

from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.fields.drafts import GivenKey
from dcmn_plugin.data.fields.key_column import (
    ANSWER_FORMATS,
    AnswerCell,
    readings_of,
    refuse_several,
    setting_advice,
    whole_number,
)
from dcmn_plugin.data.fields.names import NOT_ONLY_KEY_NAMES, spellings
from dcmn_plugin.data.records import answer_index
from dcmn_plugin.data.tables.cells import cell_text

# A key's format and its option, or why it is unusable, or no key.
Key = tuple[str, int] | InputError | None


def lone_key(given: GivenKey, answer_format: str | None, source: str) -> Key | AnswerCell:
    """Gives the cell itself if it must wait for the rest of its set."""
    value, options = given.value, given.options
    if value is None and options.marked:
        if len(options.marked) > 1:
            raise InputError(f"{len(options.marked)} options are marked as correct")
        return "mark", options.marked[0]
    if isinstance(value, list | dict) and is_vague(given):
        return None
    if isinstance(value, list | dict):
        refuse_several(AnswerCell(str(value), options.texts, source))
        raise InputError(f"the answer must be an index, a letter or an option's text, not {value!r:.40}")
    cell = AnswerCell(cell_text(value).strip(), options.texts, source, options.inner_labels)
    # Test splits hide their keys behind -1.
    if not cell.text or value == -1 or (cell.text in ("-1", "-1.0") and _cannot_be_text(given, cell.text)):
        return None
    if answer_format:
        return _in_format(cell, answer_format, f"answer_format is {answer_format}")
    if isinstance(value, str) and cell.text.casefold() in options.labels and _names_a_label(given, cell):
        return "label", options.labels.index(cell.text.casefold())
    if given.shape.counts and whole_number(cell.text) is not None:
        reason = f'"{given.shape.fields["answer"]}" is read as {given.shape.counts}'
        return _in_format(cell, given.shape.counts, reason)
    return _documented_key(given, cell) if given.is_index else cell


def _cannot_be_text(given: GivenKey, text: str) -> bool:
    return bool(given.shape.counts) or text not in map(str.strip, given.options.texts)


def _names_a_label(given: GivenKey, cell: AnswerCell) -> bool:
    """ARC's `answerKey` always does. A plain `answer` may be an option's text instead."""
    return not given.is_index or "text" not in readings_of(cell)


def _in_format(cell: AnswerCell, name: str, reason: str) -> Key:
    if (index := ANSWER_FORMATS[name][1](cell)) is None:
        refuse_several(cell)
        raise InputError(
            f"answer {cell.text!r:.40} is not (as {reason}) that of one of its {len(cell.options)} options"
        )
    return name, index


def _documented_key(given: GivenKey, cell: AnswerCell) -> Key:
    readings = readings_of(cell) if isinstance(given.value, str | bool) else {}
    if isinstance(given.value, bool) and "text" in readings:
        return "text", readings["text"]
    refuse_several(cell)
    index, last = answer_index(given.value, cell.options, cell.labels), len(cell.options) - 1
    if index is None or not 0 <= index <= last:
        advice = f"; if these count from 1, {setting_advice('from_1', 'from_1')}" if index == last + 1 else ""
        raise InputError(f"answer {index} is out of range: options count from 0 to {last}{advice}")
    return ("letter" if readings.get("letter") == index else "text" if readings else "from_0"), index


def is_vague(given: GivenKey) -> bool:
    """A `label` may be a topic, and a `key` a database's."""
    return not given.shape.counts and spellings(given.shape.fields.get("answer", ""))[0] in NOT_ONLY_KEY_NAMES
