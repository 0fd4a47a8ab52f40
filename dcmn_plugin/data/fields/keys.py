"""Gives drafts their keys, and says which field was the key and how it was read."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace

from dcmn_plugin.data.entries import Entry, Note, attempted, keyed, with_last_error
from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.fields.drafts import Draft
from dcmn_plugin.data.fields.key_column import (
    AnswerCell,
    Keys,
    column_keys,
    readings_of,
    setting_advice,
)
from dcmn_plugin.data.fields.lone_key import Key, is_vague, lone_key
from dcmn_plugin.data.fields.shape import Settings
from dcmn_plugin.data.found import listed
from dcmn_plugin.data.passage import NO_PASSAGE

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


def with_keys(drafts: Iterable[Draft | Entry], settings: Settings, one_by_one: bool) -> Iterator[Entry]:
    """Drafts are passed on at once until a key needs the rest of the set, which `one_by_one` does without."""
    waiting: list[tuple[Draft | Entry, list[Key | AnswerCell]]] = []
    numbers: list[tuple[int, str]] = []
    answer_format, optional = settings.answer_format, settings.keys_are_optional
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
            yield from _settled(waiting, optional)
            waiting = []
    yield from _settled(waiting, optional)
    _doubt(numbers)


def _lone_keys(draft: Draft, answer_format: str | None) -> list[Key | AnswerCell]:
    sources = (question.source for question in draft.passage.questions)
    return [
        attempted(lone_key, key, answer_format, source)
        for key, source in zip(draft.keys, sources, strict=True)
    ]


def _settled(waiting: list[tuple[Draft | Entry, list[Key | AnswerCell]]], optional: bool) -> Iterator[Entry]:
    cells = [key for _, keys in waiting for key in keys if isinstance(key, AnswerCell)]
    found: Keys = {}
    if cells and not _is_another_field(waiting[0][0], cells):
        try:
            found = column_keys(cells)
        except InputError as error:
            if not (optional and _excused(waiting[0][0], error)):
                yield error
    for draft, keys in waiting:
        if isinstance(draft, Draft):
            settled = [found.get(key) if isinstance(key, AnswerCell) else key for key in keys]
            if optional:
                settled = [
                    None if isinstance(key, InputError) and _excused(draft, key) else key for key in settled
                ]
            yield from _notes(draft, settled)
            indices = (key[1] if isinstance(key, tuple) else key for key in settled)
            yield replace(draft.passage, questions=tuple(map(keyed, draft.passage.questions, indices)))
        else:
            yield draft


def _excused(draft: Draft | Entry, error: InputError) -> bool:
    """Any field but `answer` may be a user's own, which has nothing to do with keys."""
    name = draft.keys[0].shape.fields.get("answer", "answer") if isinstance(draft, Draft) else "answer"
    if is_excused := name.strip().lower() != "answer":
        logger.warning('"%s" is not taken for the key: %s', name, error)
    return is_excused


def _is_another_field(first: Draft | Entry, cells: list[AnswerCell]) -> bool:
    if not isinstance(first, Draft) or not is_vague(first.keys[0]):
        return False
    if any(len(cell.text) == 1 or readings_of(cell) for cell in cells):
        return False
    name = first.keys[0].shape.fields["answer"]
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
