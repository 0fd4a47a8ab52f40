"""Divides an exam into lines, each of which may look like a question, an option, a key or a heading."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

_NUMBERED = re.compile(
    r"""(?: (?:question|q|no\.)\s*(\d{1,4})(?:\s*[.):\-\u2013]|\s|$)
          | \(?(\d{1,4})(?:\s?[.)\uff0e\u3001](?!\d\S*\s+[a-z]|\d+$)|:\s|\s[-\u2013]\s|\t) )\s*(.*)""",
    re.VERBOSE | re.IGNORECASE,
)
_OPTION = re.compile(r"(\*?)\s*([(\[]?)([A-Za-z])(\.\)|[.):\]\uff0e\uff09\u3001]|\s[-\u2013]\s|\s)\s*(.*)")
_STAR = re.compile(
    r"^\*(?!.*\*)\s*|(?<!\s)\s{0,9}(?:\*|[\u2713\u2714]|[(\[]correct(?: answer)?[)\]])$", re.IGNORECASE
)
_KEY = re.compile(
    r"(?:(?:correct |right )?answer(?: key)?|correct(?: option)?|ans|key|solution)"
    r"(?:\s*[:=.\uff1a\u2013-]\s*(.*)|\s+(?:is )?(\(?[a-z][.)]?))",
    re.IGNORECASE,
)
_HEADING = re.compile(
    r"""(?:reading\s)?(?:passage|text|reading|story|article)
        (?:\s(?:\d{1,3}|[ivx]{1,4}|[a-z]|one|two|three|four|five|six))?(?:\s\([^()]*\))?
        (?:\s*(?:[:.]|[-\u2013\u2014]\s)\s*(.*))?""",
    re.VERBOSE | re.IGNORECASE,
)
_INSTRUCTION = re.compile(
    r"""(?: (?:directions?|instructions?|time\sallowed)\s*: | (?:name|date|class)\s*:?\s*(?:__|\.\.|$)
          | (?:now\s)?(?:read|choose|circle|select|tick|mark|answer|use|refer\sto)\s
            (?=the\b|each|this|these|all|one|your|question|passage|text)
            .*\b(?:passages?|texts?|story|article|questions?|answers?|options?|letter)\b
          | (?:for\s)?questions?(?:\s\d+\s?(?:[-\u2013,]|to|and)|\s*:?$)
          | (?:part|section)\s(?:\d+|[ivx]+|[a-z])\b(?:\s*[:.\-\u2013]|$)
          | page\s\d+(?:\sof\s\d+)?$ | [\W_]+$ )""",
    re.VERBOSE | re.IGNORECASE,
)
_REMARK = re.compile(
    r"(?:explanation|rationale|feedback|reason|hint|points?|marks?|difficulty|topic)\s*:", re.IGNORECASE
)
_LONGEST_INSTRUCTION = 200
_SECOND_COLUMN = re.compile(r"(?:(?<=\t)|(?<=[ ][ ]))\*?\(?([CDcd])[.)]")


@dataclass(frozen=True)
class Option:
    """`index` is 0 for A. Options of one question have one `style`, such as capitals in brackets."""

    index: int
    style: str
    text: str
    is_starred: bool


@dataclass(frozen=True)
class Line:
    place: int
    text: str
    after_blank: bool = False
    is_indented: bool = False

    @cached_property
    def number(self) -> int | None:
        match = _NUMBERED.fullmatch(self.text)
        return int(match[1] or match[2]) if match and not self.is_instruction_with_numbers else None

    @property
    def is_instruction_with_numbers(self) -> bool:
        return re.match(r"questions?\s\d+\s?(?:[-\u2013,]|to|and)\s?\d", self.text, re.IGNORECASE) is not None

    @property
    def without_number(self) -> str:
        match = _NUMBERED.fullmatch(self.text)
        return match[3] if match else self.text

    @cached_property
    def option(self) -> Option | None:
        if not (match := _OPTION.fullmatch(self.text)):
            return None
        star, _, letter, closer, text = match.groups()
        style = ("A" if letter.isupper() else "a") + {":": ":", " ": " ", "\t": " "}.get(closer, ".")
        bare = _STAR.sub("", text) if len(text) > 1 and text.count("*") < 2 else text
        return Option(ord(letter.upper()) - ord("A"), style, bare, bool(star) or bare != text)

    @property
    def is_lettered(self) -> bool:
        """`A boat` and `A: Hello` are ordinary text, unless other options stand around them."""
        return self.option is not None and self.option.style[1] == "."

    @cached_property
    def key(self) -> str | None:
        """What follows `Answer:`, which may be nothing."""
        match = _KEY.fullmatch(self.text)
        return (match[1] or match[2] or "").strip("_ ") if match else None

    @cached_property
    def heading(self) -> str | None:
        """What follows `Passage 1:`, which may be nothing."""
        match = _HEADING.fullmatch(self.text)
        return match[1] or "" if match else None

    @property
    def is_instruction(self) -> bool:
        return len(self.text) < _LONGEST_INSTRUCTION and _INSTRUCTION.match(self.text) is not None

    @property
    def is_remark(self) -> bool:
        return _REMARK.match(self.text) is not None


def exam_lines(paragraphs: Sequence[str]) -> list[Line]:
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
