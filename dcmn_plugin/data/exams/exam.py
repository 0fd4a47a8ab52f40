"""Puts an exam's passages, questions and keys together."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from more_itertools import map_reduce

from dcmn_plugin.data.entries import Detail, Item, Skipped, Text, attempted, with_last_error
from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.exams.blocks import Between, Block, blocks_of, passage_texts, sort_between
from dcmn_plugin.data.exams.key_lists import ListedKey, without_key_lists
from dcmn_plugin.data.exams.lines import Line, exam_lines
from dcmn_plugin.data.fields.keys import (
    LETTER_OR_TEXT,
    GivenKey,
    Key,
    Outcome,
    keyed,
    new_question,
    refuse_gap,
    settled,
)
from dcmn_plugin.data.files import unread_format
from dcmn_plugin.data.found import counted, listed
from dcmn_plugin.data.passage import Question
from dcmn_plugin.data.records import letter

_GIFT_ANSWERS = re.compile(r"\{\s*(?:[=~][^{}]*|T|F|TRUE|FALSE)\}|^::.*::", re.MULTILINE)
_NO_QUESTION = (
    "found no question: expected its wording, and under it options such as A) and B), one on each line"
)


@dataclass(frozen=True)
class _Asked:
    """A question and its keys as given, by where each stands."""

    question: Question
    keys: dict[str, GivenKey | InputError]


def exam_items(paragraphs: Sequence[str], path: str, answer_format: str | None = None) -> Iterator[Item]:
    """A paragraph's place, counted from 1, stands for its line."""
    # The options are lettered, so a number is never a count.
    formats = [name for name in LETTER_OR_TEXT if name == answer_format] or LETTER_OR_TEXT
    items = list(with_last_error(_items(paragraphs, path, formats)))
    given = (key for item in items if isinstance(item, _Asked) for key in item.keys.values())
    outcomes = settled([key for key in given if isinstance(key, GivenKey)], doubts=[])
    for item in items:
        yield keyed(item.question, _key(item, outcomes)) if isinstance(item, _Asked) else item


def _items(paragraphs: Sequence[str], path: str, formats: Sequence[str]) -> Iterator[Item | _Asked]:
    lines, listed_keys = without_key_lists(exam_lines(paragraphs), path)
    blocks, ending = blocks_of(lines)
    if not blocks:
        if _GIFT_ANSWERS.search("\n".join(paragraphs)):
            raise unread_format(".gift", path)
        if lines:
            raise InputError(_NO_QUESTION, f"{path}:{lines[0].place}")
        return
    between = [*(block.before for block in blocks), ending]
    gaps = [
        sort_between(each, *pair) for each, pair in zip(between, pairwise([None, *blocks, None]), strict=True)
    ]
    keys = _KeyList(listed_keys, [*(block.number for block in blocks), *_open_numbers(gaps)])

    passages, shown = (
        passage_texts(gap for gap in gaps if gap.text and (gap is not gaps[-1] or gap.open_below)),
        "",
    )
    for gap, gap_lines, block in zip(gaps, between, [*blocks, None], strict=True):
        yield from (_open_question(line, keys, path) for line in gap.open_above)
        yield from _loose_parts(gap, gap_lines, path)
        if gap.text and (block or gap.open_below) and (passage := next(passages)) is not shown:
            yield Text(shown := passage, f"{path}:{gap.passage[0].place}")
        yield from (_open_question(line, keys, path) for line in gap.open_below)
        if block:
            given = _given_keys(block, keys)
            yield from (Detail(f"the key is {where}") for where in given)
            yield attempted(_asked, block, given, formats, path)
    for key in keys.unasked:
        yield InputError(
            f"a key is listed for question {key.number}, but there is none", f"{path}:{key.place}"
        )
    unused = [*(line for gap in gaps for line in gap.left_out), *gaps[-1].passage]
    if left_out := sorted({line.place for line in unused}):
        yield Detail(f"lines left out as titles, instructions or remarks: {listed(left_out)}")


def _open_numbers(gaps: list[Between]) -> list[int | None]:
    return [line.number for gap in gaps for line in gap.open_above + gap.open_below]


class _KeyList:
    """Hands out the listed keys in order, since the numbers may start again under each passage."""

    def __init__(self, keys: list[ListedKey], numbers: list[int | None]) -> None:
        asked = Counter(numbers)
        self.unasked = [key for key in keys if key.number not in asked]
        self._keys = map_reduce(keys, lambda key: key.number)
        self._asked = asked
        self._uneven = {number for number, own in self._keys.items() if len(own) != asked[number]}

    def take(self, number: int | None) -> str | InputError | None:
        if number is None or number not in self._keys:
            return None
        if number in self._uneven:
            asked, keys = counted(self._asked[number], "question"), counted(len(self._keys[number]), "key")
            return InputError(f"the number {number} is given to {asked}, and to {keys} in the list")
        return self._keys[number].pop(0).text


def _open_question(line: Line, keys: _KeyList, path: str) -> Skipped:
    keys.take(line.number)
    return Skipped("with no lettered options", f"{path}:{line.place}")


def _loose_parts(gap: Between, lines: list[Line], path: str) -> Iterator[InputError]:
    """A key or an option here belongs to a question that was not understood, and is no passage."""
    loose = set(gap.passage + gap.left_out)
    for above, line in zip([None, *lines], lines, strict=False):
        is_key = line.key and line.text.lower().startswith(("ans", "correct")) and len(line.key.split()) < 4
        is_option = (
            above and above.number is not None and line.option and line.is_lettered and line.option.index < 5
        )
        if line in loose and (is_key or is_option):
            cause = (
                f"this {'key' if is_key else 'option'} has no question above it with options from A onwards"
            )
            yield InputError(cause, f"{path}:{line.place}")


def _given_keys(block: Block, keys: _KeyList) -> dict[str, str | InputError]:
    """By where each stands."""
    starred = ", ".join(letter(option.index) for option in block.options if option.is_starred)
    given = {
        "under its question": block.keys[0].key if block.keys else None,
        "starred": starred,
        "in a list": keys.take(block.number),
    }
    return {where: key for where, key in given.items() if key}


def _asked(block: Block, given: dict[str, str | InputError], formats: Sequence[str], path: str) -> _Asked:
    if block.stray:
        cause = f"expected option {letter(len(block.options))}, not {block.stray.text!r:.40}"
        raise InputError(cause, f"{path}:{block.stray.place}")
    source = f"{path}:{block.wording[0].place}"
    text = " ".join([block.wording[0].without_number, *(line.text for line in block.wording[1:])]).strip()
    with located(source):
        refuse_gap(options := [option.text for option in block.options])
        labels = tuple(letter(index).lower() for index, option in enumerate(options) if option)
        question = new_question(text, options, source=source, labels=labels)
    keys = {
        where: GivenKey.of(key, question, ["letter"] if where == "starred" else formats)
        if isinstance(key, str)
        else key
        for where, key in given.items()
    }
    return _Asked(question, keys)


def _key(asked: _Asked, outcomes: dict[GivenKey, Outcome]) -> Outcome:
    found = [outcomes[key] if isinstance(key, GivenKey) else key for key in asked.keys.values()]
    if faults := [key for key in found if isinstance(key, InputError)]:
        return faults[0]
    if len({key.index for key in found if isinstance(key, Key)}) > 1:
        shown = (f"{key.text} {where}" for where, key in asked.keys.items() if isinstance(key, GivenKey))
        return InputError(f"its keys disagree: {', '.join(shown)}")
    return next(filter(None, found), None)
