"""Gives drafts their keys, and says which field was the key and how it was read."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace

from dcmn_plugin.data.entries import Entry, Note, attempted, keyed, with_last_error
from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.found import listed
from dcmn_plugin.data.passage import NO_PASSAGE
from dcmn_plugin.data.records import answer_index
from dcmn_plugin.data.shapes.drafts import Draft, GivenKey
from dcmn_plugin.data.shapes.key_column import (
    ANSWER_FORMATS,
    AnswerCell,
    Keys,
    column_keys,
    readings_of,
    setting_advice,
    whole_number,
)
from dcmn_plugin.data.shapes.names import VAGUE_KEY_NAMES, spellings
from dcmn_plugin.data.tables.cells import cell_text

logger = logging.getLogger(__name__)

FEWEST_KEYS_TO_DOUBT = 4
_HOW = {
    "letter": "a letter",
    "from_0": "counting from 0",
    "from_1": "counting from 1",
    "text": "an option's text",
    "true_false": "1 for True and 0 for False",
    "label": "an option's label",
    "mark": "marked among the options",
}

# A key's format and its option, or why it is unusable, or no key. A cell still waits for the rest of its set.
Key = tuple[str, int] | InputError | None


def with_keys(
    drafts: Iterable[Draft | Entry], answer_format: str | None, one_by_one: bool
) -> Iterator[Entry]:
    """Drafts are passed on at once until a key needs the rest of the set, which `one_by_one` does without."""
    waiting: list[tuple[Draft | Entry, list[Key | AnswerCell]]] = []
    numbers: list[tuple[int, str]] = []
    for draft in with_last_error(drafts):
        keys = _lone_keys(draft, answer_format) if isinstance(draft, Draft) else []
        if isinstance(draft, Draft) and answer_format is None:
            numbers += [
                (key[1], draft.passage.source)
                for key in keys
                if isinstance(key, tuple) and key[0] == "from_0"
            ]
        must_wait = bool(waiting) or any(isinstance(key, AnswerCell) for key in keys)
        waiting.append((draft, keys))
        if one_by_one or not must_wait:
            yield from _settled(waiting)
            waiting = []
    yield from _settled(waiting)
    _doubt(numbers)


def _lone_keys(draft: Draft, answer_format: str | None) -> list[Key | AnswerCell]:
    sources = (question.source for question in draft.passage.questions)
    return [
        attempted(_lone_key, key, answer_format, source)
        for key, source in zip(draft.keys, sources, strict=True)
    ]


def _lone_key(given: GivenKey, answer_format: str | None, source: str) -> Key | AnswerCell:
    value, options = given.value, given.options
    if value is None and options.marked:
        if len(options.marked) > 1:
            raise InputError(f"{len(options.marked)} options are marked as correct")
        return "mark", options.marked[0]
    if isinstance(value, list | dict):
        raise InputError(f"the answer must be an index, a letter or an option's text, not {value!r:.40}")
    cell = AnswerCell(cell_text(value).strip(), options.texts, source)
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
        raise InputError(
            f"answer {cell.text!r:.40} is not (as {reason}) that of one of its {len(cell.options)} options"
        )
    return name, index


def _documented_key(given: GivenKey, cell: AnswerCell) -> Key:
    readings = readings_of(cell) if isinstance(given.value, str | bool) else {}
    if isinstance(given.value, bool) and "text" in readings:
        return "text", readings["text"]
    index, last = answer_index(given.value, cell.options), len(cell.options) - 1
    if index is None or not 0 <= index <= last:
        advice = f"; if these count from 1, {setting_advice('from_1', 'from_1')}" if index == last + 1 else ""
        raise InputError(f"answer {index} is out of range: options count from 0 to {last}{advice}")
    return ("letter" if readings.get("letter") == index else "text" if readings else "from_0"), index


def _settled(waiting: list[tuple[Draft | Entry, list[Key | AnswerCell]]]) -> Iterator[Entry]:
    cells = [key for _, keys in waiting for key in keys if isinstance(key, AnswerCell)]
    found: Keys = {}
    if cells and not _is_another_field(waiting[0][0], cells):
        try:
            found = column_keys(cells)
        except InputError as error:
            yield error
    for draft, keys in waiting:
        if isinstance(draft, Draft):
            settled = [found.get(key) if isinstance(key, AnswerCell) else key for key in keys]
            yield from _notes(draft, settled)
            indices = (key[1] if isinstance(key, tuple) else key for key in settled)
            yield replace(draft.passage, questions=tuple(map(keyed, draft.passage.questions, indices)))
        else:
            yield draft


def _is_another_field(first: Draft | Entry, cells: list[AnswerCell]) -> bool:
    """A `label` may be a topic, and a `key` a database's."""
    name = first.keys[0].shape.fields.get("answer", "") if isinstance(first, Draft) else ""
    if spellings(name)[0] not in VAGUE_KEY_NAMES or any(
        len(cell.text) == 1 or readings_of(cell) for cell in cells
    ):
        return False
    logger.warning('%s: "%s" names none of the options, and is not taken for the key', cells[0].source, name)
    return True


def _notes(draft: Draft, keys: list[Key]) -> Iterator[Note]:
    for given, key in zip(draft.keys, keys, strict=True):
        name = listed([given.shape.fields.get("answer", "")])
        if isinstance(key, tuple):
            yield Note(f'the key is "{name}", {_HOW[key[0]]}' if name else f"the key is {_HOW[key[0]]}")
        elif not name and key is None and given.value is None and (unused := _unused(given.shape.unused)):
            yield Note(f"no field is a key{unused}")
    if not draft.passage.text:
        yield Note(f"no passage, and so no evidence{_unused(draft.shape.unused)}")


def _unused(names: list[str]) -> str:
    return (
        f" (unused: {listed(shown, 30)})" if (shown := [name for name in names if name != NO_PASSAGE]) else ""
    )


def _doubt(numbers: list[tuple[int, str]]) -> None:
    """`numbers` are the keys that count from 0 because of their field's name."""
    keys = {key for key, _ in numbers}
    if len(numbers) < FEWEST_KEYS_TO_DOUBT or (0 in keys and len(keys) > 1):
        return
    if len(keys) == 1:
        logger.warning(
            "%s: all %d keys are %d, so they may be placeholders", numbers[0][1], len(numbers), *keys
        )
    if 0 not in keys:
        advice = setting_advice("from_1", "from_1")
        logger.warning(
            "%s: the keys count from 0, but none is 0; if they count from 1, %s", numbers[0][1], advice
        )
