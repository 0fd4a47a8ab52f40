"""What one line of a paper looks like: a numbered question, an option, a key or a heading."""

import re
from dataclasses import dataclass
from functools import cached_property

_NUMBERED = re.compile(
    r"""(?: (?:question|q|no\.)\s*(\d{1,4})(?:\s*[.):\-\u2013]|\s|$)
          | \(?(\d{1,4})(?:\s?[.)\uff0e\u3001](?!\d\S*\s+[a-z]|\d+$)|:\s|\s[-\u2013]\s|\t) )\s*(.*)""",
    re.VERBOSE | re.IGNORECASE,
)
_OPTION = re.compile(r"(\*?)\s*([(\[]?)([A-Za-z])(\.\)|[.):\]\uff0e\uff09\u3001]|\s[-\u2013]\s|\s)\s*(.*)")
_MARK = re.compile(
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


@dataclass(frozen=True)
class Option:
    """`index` is 0 for A. Options of one question have one `style`, such as capitals in brackets."""

    index: int
    style: str
    text: str
    is_marked: bool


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
        bare = _MARK.sub("", text) if len(text) > 1 and text.count("*") < 2 else text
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
