"""Divides a paper into lines, so that each option has its own."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dcmn_plugin.data.exams.lines import Line

_SECOND_COLUMN = re.compile(r"(?:(?<=\t)|(?<=[ ][ ]))\*?\(?([CDcd])[.)]")


def paper_lines(paragraphs: Sequence[str]) -> list[Line]:
    """The lines that are not blank."""
    lines, after_blank = [], False
    for place, paragraph in enumerate(paragraphs, 1):
        for text in paragraph.replace("\xa0", " ").split("\n"):
            if text.strip():
                lines.append(Line(place, text.strip(), after_blank, text[0].isspace()))
            after_blank = not text.strip()
    belows = [*lines[1:], None]
    lines = [piece for line, below in zip(lines, belows, strict=False) for piece in _pieces(line, below)]
    # Options in two columns come as A, C, B, D.
    letters = [line.option.index if line.option and line.is_lettered else None for line in lines]
    for at in (at for at in range(len(lines)) if letters[at : at + 4] == [0, 2, 1, 3]):
        lines[at + 1], lines[at + 2] = lines[at + 2], lines[at + 1]
    return lines


def _pieces(line: Line, below: Line | None) -> Iterator[Line]:
    if not (starts := _option_starts(line, below)):
        yield line  # with all that it has worked out about itself
        return
    for start, end in zip([0, *starts], [*starts, None], strict=True):
        yield replace(line, text=line.text[start:end].strip(), after_blank=line.after_blank and not start)


def _option_starts(line: Line, below: Line | None) -> list[int]:
    """Where further options begin in `A. tea  B. milk`, or in `4. Which? (a) tea (b) milk`."""
    option = line.option if line.is_lettered else None
    if option is None and line.number is None:
        return []
    beside = _SECOND_COLUMN.search(line.text) if option else None
    index = option.index + 1 if option else 0
    found: list[re.Match[str]] = []
    for match in re.finditer(r"(?<=\s)\*?\(?([A-Za-z])([.)])(?=\s*\S)", line.text):
        same_case = option is None or match[1].isupper() == option.style[0].isupper()
        if same_case and ord(match[1].upper()) - ord("A") == index + len(found) and match.start() > 2:
            found.append(match)
    if not found and beside and ord(beside[1].upper()) - ord("A") == index + 1:
        return [beside.start()]
    # A name such as John B. Smith is no option, least of all when the real option B comes next.
    is_clear = all(match[2] == ")" or line.text[: match.start()].endswith(("  ", "\t")) for match in found)
    is_below = below is not None and below.option is not None and below.option.index == index
    enough = len(found) >= (2 if option is None else 1) + (not is_clear)
    return [match.start() for match in found] if enough and not is_below else []
