"""Keys that are listed apart from their questions: `1. B`, `1-B, 2-C` or `1-4 BCAD`."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.exams.lines import Line

_HEADING = re.compile(
    r"\W*(?:(?:correct )?answers(?: key)?|answer (?:key|sheet)|keys?|solutions|mark scheme)(?:\W+|$)",
    re.IGNORECASE,
)
_ENTRY = re.compile(
    r"""[\s,;|]*+(?:q(?:uestion)?\s*)?(\d{1,4})
        (?: \s*[-\u2013~]\s*(\d{1,4})[\s.:)]*+((?:[a-z]\ ?)+)
          | [\s.:)=\-\u2013]*+\(?([a-z](?:\s?[,/&]\s?[a-z])*)(?![a-z])[.)]? )[\s,;|]*+""",
    re.VERBOSE | re.IGNORECASE,
)
_CELLS = re.compile(r"(?:(?:[0-9]{1,4}|[A-Za-z])\b[\s.,;|)]*+)+")
_LONGEST_SUBHEADING = 20  # words
# Under a heading, words may follow: `1. B (the ferry leaves at seven)`, or `2. Dogs`.
_LETTER_AND_REMARK = re.compile(r"\(?([A-Za-z])(?:[.)]\s|\s*[(:\-\u2013\u2014]\s?|\t)")


@dataclass(frozen=True)
class ListedKey:
    number: int
    text: str
    place: int


def without_key_lists(lines: list[Line], path: str) -> tuple[list[Line], list[ListedKey]]:
    rest: list[Line] = []
    keys: list[ListedKey] = []
    numbers: deque[int] = deque()
    under_heading = has_options = False
    for at, line in enumerate(lines):
        below = lines[at + 1 : at + 3]
        heading = _HEADING.match(line.text)
        text = line.text[heading.end() :] if heading else line.text
        is_question = any(_starts_options(each) for each in below[:1])
        entries = _entries(text, line.place, path) if (has_options or heading) and not is_question else []
        if heading and (entries or not (text or _is_blank_for_an_answer(line, below))):
            under_heading = True
        elif under_heading and not entries and not is_question and _CELLS.fullmatch(text):
            entries = list(_keys_in_cells(line, numbers, path))
        elif under_heading and not entries and not is_question and line.number is not None:
            letter = _LETTER_AND_REMARK.match(line.without_number)
            entries = [ListedKey(line.number, letter[1] if letter else line.without_number, line.place)]
        elif not entries:
            rest.append(line)
            under_heading &= not is_question and len(line.text.split()) < _LONGEST_SUBHEADING
            has_options |= _starts_options(line)
        keys += entries
    return rest, keys


def _keys_in_cells(line: Line, numbers: deque[int], path: str) -> Iterator[ListedKey]:
    """In a table, each letter belongs to the earliest of the `numbers` that has none yet."""
    for cell in re.findall(r"\w+", line.text):
        if cell.isdigit():
            numbers.append(int(cell))
        elif numbers:
            yield ListedKey(numbers.popleft(), cell, line.place)
        else:
            raise InputError("write each key after its question's number, as in 1. B", f"{path}:{line.place}")


def _starts_options(line: Line) -> bool:
    return line.option is not None and line.option.index == 0 and len(line.text) > 2


def _is_blank_for_an_answer(line: Line, below: list[Line]) -> bool:
    """`Key:` with nothing after it, above the next question."""
    return line.key == "" and len(below) == 2 and _starts_options(below[1])


def _entries(text: str, place: int, path: str) -> list[ListedKey]:
    """Empty, unless the text holds nothing else."""
    matches, end = [], 0
    while match := _ENTRY.match(text, end):
        matches.append(match)
        end = match.end()
    return [key for match in matches for key in _keys(match, place, path)] if end == len(text) else []


def _keys(match: re.Match[str], place: int, path: str) -> Iterator[ListedKey]:
    first, last, letters, letter = match.groups()
    if letter:
        yield ListedKey(int(first), letter, place)
        return
    letters, numbers = letters.replace(" ", ""), range(int(first), int(last) + 1)
    if len(letters) == len(numbers):
        yield from (ListedKey(number, each, place) for number, each in zip(numbers, letters, strict=True))
    elif letters.isupper():  # not "1-2 weeks"
        raise InputError(
            f"{len(letters)} keys are listed for the questions {first} to {last}", f"{path}:{place}"
        )
