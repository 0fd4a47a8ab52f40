"""Finds keys: under their questions, listed as in `1. B` or `1-4 BCAD`, or marked by their look."""

import re
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass

from more_itertools import map_reduce

from dcmn_plugin.data.documents.blocks import BOLD, COLOURED, HIGHLIGHTED, ITALIC, UNDERLINED
from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.exams import patterns
from dcmn_plugin.data.exams.lines import Line
from dcmn_plugin.data.exams.questions import Asked, Option
from dcmn_plugin.data.found import counted

LOOKS = {BOLD: "bold", COLOURED: "coloured", HIGHLIGHTED: "highlighted", UNDERLINED: "underlined"}
LOOKS[ITALIC] = "italic"
UNDER, LISTED = "under its question", "in a list"
_VERDICTS = {"t": "True", "f": "False", "ng": "Not Given"}

# A question's keys, each after where it stands.
Given = list[tuple[str, str | InputError]]


@dataclass(frozen=True)
class ListedKey:
    """In a list with no numbers, `number` is 0."""

    number: int
    text: str
    place: int


def without_key_lists(lines: list[Line]) -> tuple[list[Line], list[ListedKey], list[Line]]:
    """The other lines, the keys, and the explanations among the keys."""
    rest: list[Line] = []
    keys: list[ListedKey] = []
    remarks: list[Line] = []
    numbers: deque[int] = deque()
    under_heading = has_questions = False
    for at, line in enumerate(lines):
        below = lines[at + 1 : at + 4]
        heading = (
            patterns.KEYS_HEADING.match(line.text[:200]) if line.number is None and not line.label else None
        )
        text = line.text[heading.end() :] if heading else line.text
        is_output = line.is_code and not (heading or under_heading)
        is_question = line.is_bare_option or is_output or _has_options(line, below)
        entries = _entries(text, line.place) if (has_questions or heading) and not is_question else []
        is_bare = (under_heading and not (keys and keys[-1].number)) or (heading and line.key is None)
        if is_bare and has_questions and not entries and not numbers and not (is_question and line.text[1:]):
            letters = (
                re.findall(r"\w", text) if patterns.BARE_KEYS.fullmatch(text) else [text] * line.is_lettered
            )
            entries += [ListedKey(0, each, line.place) for each in letters]
        if heading and has_questions and (entries or (not text and _opens_a_list(line, below))):
            under_heading = True
        elif not entries and not is_question and has_questions:
            entries = list(_other_entries(line, below, numbers, under_heading))
        if not entries and not (heading and under_heading and not text):
            is_remark = (
                under_heading
                and (line.is_remark or line.key is not None or line.is_lettered)
                and not is_question
            )
            (remarks if is_remark else rest).append(line)
            under_heading &= not is_question
            has_questions |= line.starts_options or line.number is not None
        keys += [key for key in entries if key.text.strip("_\u2014")]
    return rest, keys, remarks


def _has_options(line: Line, below: list[Line]) -> bool:
    """Whether the line is a question's, or the first of its options."""
    first, *others = [line, *below] if line.starts_options else below or [line]
    label = first.label if first.starts_options else None
    return (
        label is not None
        and len(first.text) > 2
        and any(each.label and each.label.follows(label) for each in others)
    )


def _opens_a_list(heading: Line, below: list[Line]) -> bool:
    """Not `Answer:` under a question, with a blank or its key after it."""
    if heading.key == "" and "key" not in heading.text.lower():
        return bool(below and _entries(below[0].text, 0))
    return not (below and _has_options(below[0], below[1:]))


def _entries(text: str, place: int) -> list[ListedKey]:
    """Empty, unless the text holds nothing else."""
    keys, end = [], 0
    while match := patterns.LISTED_KEY.match(text, end):
        first, last, letters, key = match.groups()
        letters, end = [key] if key else letters.replace(" ", ""), match.end()
        if len(letters) != int(last or first) - int(first) + 1:
            return []
        keys += [ListedKey(number, each, place) for number, each in enumerate(letters, int(first))]
    return keys if end == len(text) else []


def _other_entries(
    line: Line, below: list[Line], numbers: deque[int], under_heading: bool
) -> Iterator[ListedKey]:
    """A key with words around it, or a table's row, where each letter takes the earliest of `numbers`."""
    if under_heading and (row := patterns.KEY_CELLS.fullmatch(line.text)):
        cells = re.findall(r"\w+", row[1])
        if not (len(cells) == 2 and line.number and "\t" not in line.text):  # not `1. 3`
            for cell in cells:
                if cell.isdigit():
                    numbers.append(int(cell))
                    yield ListedKey(int(cell), "", line.place)
                elif numbers:
                    yield ListedKey(numbers.popleft(), cell, line.place)
            return
    if line.number is not None:
        own = line.piece(line.number_end).key
        # The list may repeat the question, with its key after it or under it.
        under = (below[0].key or below[0].text * below[0].is_lettered) if below and under_heading else None
        after = (
            line.body.rpartition("?")[2].strip(" \t-\u2013:")
            if not patterns.LETTER_AND_REMARK.match(line.body)
            else ""
        )
        if own or under_heading:
            yield ListedKey(line.number, own or under or after or line.body, line.place)


def given_keys(questions: list[Asked], listed: list[ListedKey]) -> tuple[dict[Asked, Given], list[ListedKey]]:
    """Also the listed keys that match no question."""
    key_list = _KeyList(listed, questions)
    keys: dict[Asked, Given] = {}
    for asked in questions:
        keys[asked] = [(UNDER, asked.key)] if asked.key else []
        keys[asked] += [("starred", option.label.name) for option in asked.options if option.is_starred]
        keys[asked] += [(LISTED, key) for key in key_list.take(asked)]
    # If the questions or the keys have no numbers, the list is taken in order, if it has just enough keys.
    unkeyed = [asked for asked in questions if not keys[asked]]
    numbers = [key.number for key in listed]
    if (
        key_list.unasked == listed
        and numbers in ([0] * len(unkeyed), [*range(1, len(unkeyed) + 1)])
        and (not any(numbers) or all(asked.number is None for asked in unkeyed))
    ):
        return keys | {asked: [(LISTED, key.text)] for asked, key in zip(unkeyed, listed, strict=True)}, []
    return keys, key_list.unasked


def verdict_of(key: str | InputError) -> str:
    """`True` for `T`, `true` or `TRUE (line 2)`, and so on."""
    match = patterns.TRUTH.fullmatch(key) if isinstance(key, str) else None
    return _VERDICTS.get(match[1].lower(), match[1].title()) if match else ""


def add_verdicts(keys: dict[Asked, Given]) -> None:
    """A statement with no instruction is still to be judged, if its key is True or False."""
    words = {asked: verdict_of(key) for asked, given in keys.items() for _, key in given if len(str(key)) > 1}
    pair, third = ("True", "False"), ("Not Given",) * ("Not Given" in words.values())
    for asked, word in words.items():
        if word in ("True", "False") or (third and word in ("Yes", "No")):
            pair = ("Yes", "No") if word in ("Yes", "No") else ("True", "False")
        if not asked.options and word in pair + third and word not in asked.verdicts:
            asked.verdicts = (*asked.verdicts, word) if asked.verdicts and word in third else pair + third


class _KeyList:
    """Hands out the listed keys in order, since the numbers may start again under each passage."""

    def __init__(self, keys: list[ListedKey], questions: list[Asked]) -> None:
        self._asked = Counter(asked.number for asked in questions)
        self._with_options = Counter(asked.number for asked in questions if asked.options or asked.verdicts)
        self.unasked = [key for key in keys if key.number not in self._asked]
        self._keys = {number: deque(own) for number, own in map_reduce(keys, lambda key: key.number).items()}
        self._counts = Counter(key.number for key in keys)

    def take(self, asked: Asked) -> list[str | InputError]:
        """A list of letters may be followed by one that explains them, so a question may have two."""
        if (number := asked.number) is None or number not in self._keys:
            return []
        keys, count = self._keys[number], self._counts[number]
        if self._asked[number] == 1:
            return [key.text for key in keys if key is keys[0] or len(key.text) == 1]
        if count == self._asked[number]:
            return [keys.popleft().text]
        if count == self._with_options[number]:
            return [keys.popleft().text] if asked.options or asked.verdicts else []
        given = f"{counted(self._asked[number], 'question')}, and to {counted(count, 'key')}"
        return [InputError(f"the number {number} is given to {given} in the list")]


def marked_keys(questions: list[Asked]) -> tuple[str, dict[Asked, str]]:
    """The look that sets one option apart in the most questions, and that option's label in each."""
    found: dict[str, dict[Asked, str]] = {}
    for look, name in LOOKS.items():
        found[name] = {}
        for asked in questions:
            shares = [_shares(option, look) for option in asked.options]
            for part in zip(*shares, strict=True):
                if sum(part) == 1:
                    found[name].setdefault(asked, asked.options[part.index(True)].label.name)
    return max(found.items(), key=lambda each: len(each[1]))


def _shares(option: Option, look: int) -> tuple[bool, bool]:
    """Whether most of its text has the look, and whether its label has."""
    line, end = option.lines[0], option.label.end
    pairs = [(at < end, bool(own & look)) for at, own in enumerate(line.looks) if line.text[at].isalnum()]
    text = [has for is_label, has in pairs if not is_label]
    return 2 * sum(text) > len(text), any(has for is_label, has in pairs if is_label)
