"""Puts an exam's passages, questions and keys together, and accounts for every other line."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

from more_itertools import rstrip

from dcmn_plugin.data.documents.blocks import Block
from dcmn_plugin.data.entries import Detail, Item, Note, Skipped, Text, attempted
from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.exams import patterns
from dcmn_plugin.data.exams.checks import (
    Doubt,
    check_for_keys,
    check_left_out,
    check_numbers,
    check_questions,
    check_reading,
    check_signs,
    named,
    numbered,
)
from dcmn_plugin.data.exams.keys import (
    LISTED,
    UNDER,
    Given,
    add_verdicts,
    given_keys,
    marked_keys,
    verdict_of,
    without_key_lists,
)
from dcmn_plugin.data.exams.lines import Line
from dcmn_plugin.data.exams.options import exam_lines
from dcmn_plugin.data.exams.passages import Reading, readings_of
from dcmn_plugin.data.exams.questions import Asked, parts_of
from dcmn_plugin.data.fields.keys import LETTER_OR_TEXT, GivenKey, Key, Outcome, keyed, new_question, settled
from dcmn_plugin.data.found import listed
from dcmn_plugin.data.passage import Question
from dcmn_plugin.data.records import loose

MOST_WARNINGS = 20
_NO_QUESTION = (
    "found no question: expected its wording, and under it options such as A) and B), one on each line"
)


@dataclass(frozen=True)
class _Unkeyed:
    question: Question
    keys: list[tuple[str, GivenKey | InputError]]


def exam_items(blocks: Sequence[Block], path: str, answer_format: str | None = None) -> Iterator[Item]:
    # The options have labels, so a number is never a count.
    formats = [name for name in LETTER_OR_TEXT if name == answer_format] or LETTER_OR_TEXT
    items = list(_items(blocks, path, formats))
    given = (key for item in items if isinstance(item, _Unkeyed) for _, key in item.keys)
    outcomes = settled([key for key in given if isinstance(key, GivenKey)], doubts=[])
    for item in items:
        yield keyed(item.question, _key(item, outcomes)) if isinstance(item, _Unkeyed) else item


def _items(blocks: Sequence[Block], path: str, formats: Sequence[str]) -> Iterator[Item | _Unkeyed]:
    lines, listed_keys, remarks = without_key_lists(exam_lines(each for each in blocks if not each.is_margin))
    readings, left_out = readings_of(parts_of(lines))
    if lines and not readings:
        raise InputError(_NO_QUESTION, f"{path}:{lines[0].place}")
    questions = [asked for reading in readings for asked in reading.questions]
    keys, unasked = given_keys(questions, listed_keys)
    add_verdicts(keys)
    skipped = {
        asked: why
        for each in readings
        for asked in each.questions
        if (why := _why_skipped(asked, each, keys[asked]))
    }
    usable = {asked: keys[asked] for asked in questions if asked not in skipped}
    doubts = [
        *_add_marked_keys(usable),
        *check_questions(list(usable)),
        *_check_layout(lines, readings, left_out),
    ]
    # What is dropped as an explanation or a footer may be all that tells a key.
    if keyless := [asked for asked, given in usable.items() if not given]:
        margins = [Line(block.place, block.text.strip()) for block in blocks if block.is_margin]
        doubts += check_signs(keyless)
        doubts += check_for_keys(
            [*chain(*(asked.below + asked.wording[1:] for asked in keyless)), *remarks, *margins]
        )
    if unasked:
        numbers = numbered([key.number for key in unasked])
        doubt = f"{numbers}: a key is listed, but no such question was found"
        bare = f"{len(unasked)} keys with no numbers are not used, as there are not as many questions"
        doubts.append((unasked[0].place, doubt if unasked[0].number else bare))
    with_underlining = any(patterns.MENTIONS_UNDERLINING.search(line.text) for line in lines)

    for reading in readings:
        if read := [asked for asked in reading.questions if asked in usable]:
            doubts += check_reading(reading, read)
            place = (reading.lines or read[0].wording)[0].place
            yield Text(reading.text(with_underlining), f"{path}:{place}")
        for asked in read:
            yield from (Detail(f"the key is {where}") for where, _ in keys[asked])
            question = attempted(_question, asked, reading, f"{path}:{asked.place}", with_underlining)
            yield _unkeyed(question, keys[asked], formats) if isinstance(question, Question) else question
    for asked, why in skipped.items():
        yield Skipped(why, f"{named([asked])} at " * (asked.number is not None) + f"{path}:{asked.place}")
        doubts += [(asked.place, f"{named([asked])} is left out: {asked.fault}")] * bool(asked.fault)
    yield from _warnings(doubts, path)
    remarks += (line for asked in questions for line in asked.wording + asked.below if line.is_remark)
    remarks += (line for asked in questions for line in asked.below if line.key is None)
    places = {line.place for line in chain(remarks, *left_out)}
    if places := places | {block.place for block in blocks if block.is_margin}:
        yield Detail(f"lines left out as titles, instructions or remarks: {listed(sorted(places))}")


def _check_layout(lines: list[Line], readings: list[Reading], left_out: list[list[Line]]) -> Iterator[Doubt]:
    below = dict(pairwise(lines))
    yield from check_numbers(readings, {below[run[-1]] for run in left_out if run[-1] in below})
    later_wordings = {asked.wording[0] for reading in readings for asked in reading.questions[1:]}
    for run in left_out:
        yield from check_left_out(run, below.get(run[-1]) in later_wordings)


def _warnings(doubts: list[Doubt], path: str) -> Iterator[Note]:
    doubts.sort(key=lambda doubt: doubt[0])
    yield from (Note(f"{path}:{place}: {text}") for place, text in doubts[:MOST_WARNINGS])
    if more := doubts[MOST_WARNINGS:]:
        yield Note(f"{path}: more warnings like these, at {listed(sorted({place for place, _ in more}))}")


def _why_skipped(asked: Asked, reading: Reading, keys: Given) -> str:
    texts = list(rstrip((option.text() for option in asked.options), lambda text: not text))
    if reading.is_listening:
        return "in a listening section"
    if asked.fault or "" in texts or (asked.options and len(texts) < 2):
        return "with options missing or out of order"
    if not texts and not asked.verdicts:
        return "with no lettered options"
    if not asked.text() and asked.number not in reading.gaps:
        return "with options but no wording"
    has_one_key = len(keys) == 1 and not patterns.SEVERAL_LETTERS.match(str(keys[0][1]))
    wants_several = patterns.ASKS_FOR_SEVERAL.search(asked.text()) and not has_one_key
    if wants_several or sum(option.is_starred for option in asked.options) > 1:
        return "with several answers"
    if keys or not texts:
        return ""
    are_parts = all(map(patterns.WRITTEN_PART.fullmatch, texts)) and asked.options[0].label.name not in "AF"
    are_prompts = patterns.BULLET.match(asked.options[0].lines[0].text) and patterns.WRITTEN_TASK.match(
        asked.text()
    )
    return "with parts to be written" if are_parts or are_prompts else ""


def _add_marked_keys(keys: dict[Asked, Given]) -> Iterator[Doubt]:
    """A look is the key only if most questions that have no other key have it on exactly one option."""
    unkeyed = [asked for asked, given in keys.items() if not given and asked.options]
    look, marked = marked_keys(unkeyed)
    is_usual = len(marked) >= max(3, 2 * len(unkeyed) / 3) and len({*marked.values()}) > 1
    if is_usual or (marked and len(marked) == len(unkeyed)):
        for asked, label in marked.items():
            keys[asked].append((f"the {look} option", label))
        if len(marked) > 3 and len({*marked.values()}) == 1:
            yield unkeyed[0].place, f"the {look} option is taken for the key, but always has the same letter"
    elif marked:
        others = named([asked for asked in unkeyed if asked not in marked])
        cause = f"one option is {look}, but is not taken for the key, as this does not hold for {others}"
        yield next(iter(marked)).place, f"{named(list(marked))}: {cause}"
    if any(keys.values()) and (keyless := [asked for asked, given in keys.items() if not given]):
        yield keyless[0].place, f"{named(keyless)}: no key was found, though other questions have one"


def _question(asked: Asked, reading: Reading, source: str, with_underlining: bool) -> Question:
    text = asked.text(with_underlining) or reading.gaps[asked.number or 0]
    # Where several options have underlining, it is what the question is about, and no key.
    with_underlining &= sum(option.text(True) != option.text() for option in asked.options) > 1
    options = {each.label.name.lower(): each.text(with_underlining) for each in asked.options if each.text()}
    if not options:
        text = patterns.OWN_TRUE_OR_FALSE.sub("", text).strip("_ ")
        options = dict(zip("abc", asked.verdicts, strict=False))
    number = None if asked.number is None else asked.wording[0].number_name or str(asked.number)
    with located(source):
        return new_question(text, options.values(), source=source, labels=tuple(options), number=number)


def _unkeyed(question: Question, given: Given, formats: Sequence[str]) -> _Unkeyed:
    keys: list[tuple[str, GivenKey | InputError]] = []
    for where, key in given:
        own_formats = formats if where in (UNDER, LISTED) else ["letter"]
        keys.append((where, _given_key(key, question, own_formats) if isinstance(key, str) else key))
    return _Unkeyed(question, keys)


def _given_key(text: str, question: Question, formats: Sequence[str]) -> GivenKey:
    """An explanation may follow the letter, but not another option's text."""
    if (key := GivenKey.of(text, question, formats)).meanings:
        return key
    text = re.sub(r"""^[\["\u201c](.*)[\]"\u201d]\.?$""", r"\1", text)
    options = [loose(option).rstrip(".") for option in question.options]
    for same in (loose(verdict_of(text)), loose(text).rstrip(".")):
        if same in options:
            return GivenKey.of(question.options[options.index(same)], question, ["text"])
    both = patterns.LETTER_AND_REMARK.fullmatch(text)
    has_second = both and patterns.SECOND_LETTER.search(both[2].partition(". ")[0])
    if both and loose(both[2]).rstrip(".") not in options and not has_second:
        return GivenKey.of(both[1], question, ["letter"])
    # `b ) Dogs`, `B Dogs` or `Dogs (B)`
    forms = (re.sub(r"^\(?(\w+)\W+", r"\1) ", text), re.sub(r"^(.*) \((\w)\)$", r"\2) \1", text))
    return next((tidy for form in forms if (tidy := GivenKey.of(form, question, formats)).meanings), key)


def _key(item: _Unkeyed, outcomes: dict[GivenKey, Outcome]) -> Outcome:
    found = [outcomes[key] if isinstance(key, GivenKey) else key for _, key in item.keys]
    if faults := [key for key in found if isinstance(key, InputError)]:
        return faults[0]
    if len({key.index for key in found if isinstance(key, Key)}) > 1:
        shown = [f"{key.text} {where}" for where, key in item.keys if isinstance(key, GivenKey)]
        return InputError(f"its keys disagree: {listed(shown)}")
    return next(filter(None, found), None)
