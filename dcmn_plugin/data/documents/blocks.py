"""What every document becomes: lines of text that remember how each character looks."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from string import ascii_lowercase
from typing import NamedTuple

# A look is a sum of these.
BOLD, COLOURED, HIGHLIGHTED, UNDERLINED, HEADING, CODE, ITALIC = 1, 2, 4, 8, 16, 32, 64
# Of the part of a page that shows a question's answer.
SOLUTION = 128
BLANK, BULLET, PICTURE = "____", "\u2022 ", "[picture]"
_SPACE_TO_WRITE = re.compile(r"[^\S\n]{2,}|\t|^ (?=\d+ $)|(?<=^ \d) $|(?<=^ \d\d) $")
_ROMAN = {"c": 100, "xc": 90, "l": 50, "xl": 40, "x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


class Run(NamedTuple):
    text: str
    look: int = 0
    place: int = 1


@dataclass(frozen=True)
class Block:
    """`looks` has a byte for each character, or none for plain text.

    In a PDF, `is_full` says that the line reaches the margin, and `is_margin` that it is a header or footer.
    """

    place: int
    text: str
    looks: bytes = b""
    is_full: bool = False
    is_margin: bool = False


def blocks_of(runs: Iterable[Run]) -> Iterator[Block]:
    """A block for each line. Underlined spaces become a blank."""
    line: list[Run] = []
    for run in runs:
        first, *others = run.text.split("\n")
        line += [run._replace(text=first)] * bool(first)
        for text in others:
            yield _block(line, run.place)
            line = [run._replace(text=text)] * bool(text)
    yield _block(line, 1)


def _block(runs: list[Run], place: int) -> Block:
    texts, looks = [], bytearray()
    for look, alike in groupby(runs, lambda run: run.look):
        text = "".join(run.text for run in alike)
        texts.append(_SPACE_TO_WRITE.sub(BLANK, text) if look & UNDERLINED else text)
        looks += bytes([look]) * len(texts[-1])
    return Block(next((run.place for run in runs if run.text.strip()), place), "".join(texts), bytes(looks))


def is_colour(*channels: float) -> bool:
    """Black, white and grey are not. Each channel is from 0 to 255."""
    return max(channels) - min(channels) > 40


def numeral(count: int, kind: str) -> str:
    """A list's count, where `kind` is the list's first: 1, a, A, i or I."""
    if kind in ("a", "A"):
        text = ascii_lowercase[(count - 1) % 26]
    elif kind in ("i", "I") and 0 < count < 400:
        text = ""
        for letters, value in _ROMAN.items():
            times, count = divmod(count, value)
            text += letters * times
    else:
        return str(count)
    return text.upper() if kind.isupper() else text
