"""The reader's checks on itself. Each yields a place and a warning."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from more_itertools import consecutive_groups, map_reduce

from dcmn_plugin.data.exams import patterns
from dcmn_plugin.data.exams.lines import Line
from dcmn_plugin.data.exams.passages import Reading, is_prose, word_count
from dcmn_plugin.data.exams.questions import Asked
from dcmn_plugin.data.found import counted, listed

Doubt = tuple[int, str]

FEWEST_WORDS_TO_MISS = 30
# Above this, a number may be an item's id in a bank, and in no order.
HIGHEST_NUMBER = 9999
MOST_QUESTION_WORDS = 120


def named(questions: Sequence[Asked]) -> str:
    """Such as `Questions 1 to 3, 7`."""
    numbers = [asked.number for asked in questions if asked.number is not None]
    if len(numbers) < len(questions):
        return f"{counted(len(questions), 'question')} from here" if questions[1:] else "this question"
    if any(asked.wording[0].number_name for asked in questions):
        names = [asked.wording[0].number_name or asked.number for asked in questions]
        return f"Question{'s' * (len(names) > 1)} {listed(names)}"
    return numbered(numbers)


def numbered(numbers: Sequence[int]) -> str:
    runs = [list(run) for run in consecutive_groups(numbers)]
    shown = [f"{run[0]} to {run[-1]}" if run[1:] else run[0] for run in runs]
    return f"Question{'s' * (len(numbers) > 1)} {listed(shown)}"


def check_numbers(readings: list[Reading], after_headings: set[Line]) -> Iterator[Doubt]:
    """They may start again under a new passage or section."""
    questions = [asked for reading in readings for asked in reading.questions]
    with_numbers = [asked for asked in questions if asked.number is not None]
    if with_numbers and (without := [asked for asked in questions if asked.number is None]):
        yield without[0].place, f"{named(without)}: no number, though other questions have one"
    if with_numbers and with_numbers[0].number in (2, 3):
        yield with_numbers[0].place, f"the first question found is {named(with_numbers[:1])}"
    firsts = {reading.questions[0] for reading in readings}
    for above, asked in pairwise(with_numbers):
        last, number = above.number or 0, asked.number or 0
        if max(last, number) > HIGHEST_NUMBER and abs(number - last) > 10:
            continue
        if number > last + 1:
            yield asked.place, f"{numbered(range(last + 1, number))}: not found between {last} and {number}"
        elif number <= last and not (number == 1 and (asked in firsts or asked.wording[0] in after_headings)):
            yield asked.place, f"the number {number} is repeated or out of order: it follows Question {last}"


def check_reading(reading: Reading, read: list[Asked]) -> Iterator[Doubt]:
    """`read` are those of its questions that were not skipped."""
    place, name = read[0].place, named(read)
    yield from ((place, f"{name}: {doubt}") for doubt in reading.doubts)
    for what, line in _parts_of_questions(reading.lines):
        yield line.place, f"{name}: the passage holds what looks like {what}: {line.text!r:.50}"
    if not reading.lines and (
        lost := [asked for asked in read if patterns.REFERS_TO_TEXT.search(asked.text())]
    ):
        yield lost[0].place, f"{named(lost)}: a passage is mentioned, but none was found"
    paragraphs = sum(is_prose([line]) for line in reading.lines)
    mentions = ((asked, patterns.PARAGRAPH_NUMBER.search(asked.text())) for asked in read)
    is_excerpt = any(patterns.PARAGRAPH_NUMBER.match(line.text) for line in reading.lines)
    if (paragraphs and not is_excerpt) and (
        lost := [asked for asked, match in mentions if match and int(match[1]) > paragraphs + 1]
    ):
        yield lost[0].place, f"{named(lost)}: a paragraph is mentioned that the passage does not reach"
    is_guessed = reading.lines and not reading.is_announced and not reading.gaps
    if is_guessed and (reading.share_about_it(read) < 0.5 or reading.is_too_short_for(read)):
        start = f"{reading.lines[0].text!r:.50}"
        yield place, f"{name}: this is taken for the passage, but may be none: {start}"


def check_questions(read: list[Asked]) -> Iterator[Doubt]:
    sizes = Counter(len(asked.options) for asked in read if len(asked.options) > 2)
    usual = next((size for size, times in sizes.items() if times > max(3, 0.8 * sizes.total())), 0)
    found = ((doubt, asked) for asked in read for doubt in dict.fromkeys(_check_question(asked, usual)))
    for doubt, questions in map_reduce(found, lambda each: each[0], lambda each: each[1]).items():
        yield questions[0].place, f"{named(questions)}: {doubt}"


def _check_question(asked: Asked, usual_options: int) -> Iterator[str]:
    yield from (option.label.doubt for option in asked.options if option.label.doubt)
    if word_count(asked.wording) > MOST_QUESTION_WORDS:
        yield "the wording is long enough to hold a passage"
    if any(line.is_instruction and patterns.RANGE.search(line.text) for line in asked.wording[1:]):
        yield "the wording holds an instruction for other questions"
    if any(
        len(option.lines) > 1 and word_count(option.lines) > MOST_QUESTION_WORDS / 2
        for option in asked.options
    ):
        yield "an option is long enough to hold other text"
    if asked.options and len(asked.options[-1].label.name) == 1:
        last = asked.options[-1]
        if (
            re.search(rf"(?<![A-Z\d]){chr(ord(last.label.name) + 1)}[.)\uff0e]\s*\w", last.text())
            and len(asked.options) != usual_options
        ):
            yield f"the last option may hold another: {last.text()!r:.50}"
        elif len(asked.options) < usual_options and not patterns.TRUTH.fullmatch(last.text()):
            yield f"only {len(asked.options)} options were found, where most questions have {usual_options}"
    if sum(line.is_solution and line.is_lettered and line.starts_options for line in asked.below) > 1:
        yield "its explanation holds what may be other questions"
    if word_count(asked.below) > MOST_QUESTION_WORDS and not any(
        line.is_remark or line.is_solution for line in asked.below
    ):
        yield "the long text under the key is left out as an explanation"


def check_left_out(lines: list[Line], is_among_questions: bool) -> Iterator[Doubt]:
    for line in lines:
        if line.is_section and patterns.UNUSABLE_SECTION.match(line.text):
            yield line.place, f"the section {line.text!r:.50} is of a kind that is not read"
    parts = list(_parts_of_questions(lines))
    yield from (
        (line.place, f"left out, though it looks like {what}: {line.text!r:.50}") for what, line in parts
    )
    plain = [line for line in lines if not (line.is_frame or line.is_remark or line.is_title)]
    if not plain or parts:
        return
    start = f"{plain[0].text!r:.50}"
    if (words := word_count(plain)) >= FEWEST_WORDS_TO_MISS and is_prose(plain):
        yield plain[0].place, f"left out {words:,} words that may be a passage: {start}"
    elif asking := [line for line in plain if line.text.endswith("?")]:
        yield asking[0].place, f"left out, though it looks like a question: {asking[0].text!r:.50}"
    elif is_among_questions and len(plain) == len(lines):
        yield plain[0].place, f"left out, though it may be part of a question: {start}"


def check_for_keys(lines: list[Line]) -> Iterator[Doubt]:
    for line in lines:
        if patterns.LOOKS_LIKE_KEYS.search(line.text) and not line.is_instruction:
            yield line.place, f"not taken for a key, though it looks like one: {line.text!r:.50}"


def check_signs(keyless: list[Asked]) -> Iterator[Doubt]:
    """Any sign may mark the key, if it sets one option apart in most questions."""
    if starred := [asked for asked in keyless if any(option.keeps_star for option in asked.options)]:
        yield starred[0].place, f"{named(starred)}: '*' may mark the key, but is read as text"
    counts = (
        Counter(sign for each in asked.options for sign in patterns.SIGN.findall(each.text()))
        for asked in keyless
    )
    lone = Counter(sign for count in counts for sign, times in count.items() if times == 1)
    for sign, times in lone.most_common(1):
        if times > max(1, len(keyless) / 2):
            yield keyless[0].place, f"{named(keyless)}: {sign!r} may mark the key, but is read as text"


def _parts_of_questions(lines: list[Line]) -> Iterator[tuple[str, Line]]:
    """The first line of each kind."""
    found: dict[str, Line] = {}
    for line, label_below in zip(lines, [*(each.label for each in lines[1:]), None], strict=False):
        is_short, label = len(line.text) < 150, line.label
        is_run = label and label_below and label_below.follows(label) and label.style != ":"
        inner = "".join(match[1] for match in patterns.INNER_LABEL.finditer(line.text))
        has_run = (is_run and is_short) or ("ABC" in inner.upper() and not line.is_frame)
        if has_run or patterns.TICK_BOX.match(line.text):
            found.setdefault("options", line)
        elif line.key or (patterns.LOOKS_LIKE_KEYS.search(line.text[:200]) and not line.is_instruction):
            found.setdefault("a key", line)
        elif (
            line.number and is_short and patterns.ASKS.match(line.text) and not patterns.GAP.search(line.text)
        ):
            found.setdefault("a question", line)
    yield from found.items()
