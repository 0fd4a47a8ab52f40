"""A document's blocks as lines, each of which may be a question's start, an option, a key or a heading."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from unicodedata import normalize

from dcmn_plugin.data.documents.blocks import BULLET, CODE, HEADING, SOLUTION, UNDERLINED, Block
from dcmn_plugin.data.exams import patterns

LONGEST_INSTRUCTION, LONGEST_HEADING = 300, 100  # characters
_CIRCLED = {each: f"({normalize('NFKC', each)}) " for each in "ⒶⒷⒸⒹⒺⓐⓑⓒⓓⓔ①②③④⑤"}


@dataclass(frozen=True)
class Label:
    """Options of one question have one `style`: a dot for any closing mark, or else a colon or a space.

    `index` is 0 for A, and `end` is where the option's text begins. `doubt` says if the label was guessed.
    """

    name: str
    index: int
    end: int
    style: str = "."
    is_starred: bool = False
    doubt: str = ""

    def follows(self, other: "Label") -> bool:
        """The ACT letters every other question from F, and has no I."""
        step = self.index - other.index
        return self.style == other.style and (step == 1 or (step == 2 and self.name in "Jj"))


@dataclass(eq=False)
class Line:
    place: int
    text: str
    looks: bytes = b""
    after_blank: bool = False
    indent: int = 0

    def __post_init__(self) -> None:
        self.number: int | None = None
        self.number_end = 0
        # As it is printed, where that is no whole number: `2.1` or `iv`.
        self.number_name = ""
        self.label: Label | None = None
        if numbered := patterns.NUMBER.match(self.text):
            self.number, self.number_end = int(numbered[1] or numbered[2]), numbered.end()
        elif (match := patterns.LABEL.match(self.text)) and (match["closer"].strip() or not self.is_code):
            closer = match["closer"] or " "
            style = " " if closer.isspace() else ":" if closer == ":" else "."
            index = ord(match["name"].lower()) - ord("a")
            box = patterns.TICK_BOX.match(self.text, match.end())
            is_starred = bool(match["star"] or (box and box["ticked"]))
            self.label = Label(match["name"], index, (box or match).end(), style, is_starred)

    def piece(self, start: int, end: int | None = None) -> "Line":
        text = self.text[start:end].rstrip()
        looks = self.looks[start : start + len(text)]
        return replace(self, text=text, looks=looks, after_blank=self.after_blank and not start)

    def shown(self, start: int = 0, with_underlining: bool = False) -> str:
        if not (with_underlining and self.looks) or self.is_title:
            return self.text[start:]
        pairs = zip(self.text[start:], self.looks[start:], strict=False)
        runs = (
            ("".join(character for character, _ in run), is_underlined)
            for is_underlined, run in groupby(pairs, lambda pair: pair[1] & UNDERLINED)
        )
        return "".join(
            text.replace(text.strip(), f"[underlined: {text.strip()}]")
            if own and text.strip("_ 0123456789")
            else text
            for text, own in runs
        )

    @property
    def body(self) -> str:
        return self.text[self.number_end :]

    @property
    def number_style(self) -> str:
        return re.sub(r"\d+", "1", self.text[: self.number_end].strip())

    @property
    def is_lettered(self) -> bool:
        """`A boat` and `A: Hello` are ordinary text, unless other options stand around them."""
        return self.label is not None and self.label.style == "."

    @property
    def is_bare_option(self) -> bool:
        return self.label is not None and not self.label.end

    @property
    def starts_options(self) -> bool:
        return self.label is not None and (self.label.index == 0 or self.label.name in "Ff")

    @property
    def goes_on(self) -> bool:
        """Whether it is plainly more of the line above."""
        return not self.after_blank and self.number is None and (self.indent > 0 or self.text[0].islower())

    @cached_property
    def key(self) -> str | None:
        """What follows `Answer:`, which may be nothing."""
        match = patterns.KEY.fullmatch(re.sub(r"^\((.*)\)$|^\[(.*)\]$", r"\1\2", self.text))
        return patterns.AFTER_A_KEY.sub("", match[1] or match[2] or "").strip("_ \t") if match else None

    @cached_property
    def heading(self) -> str | None:
        """What follows `Passage 1:`, which may be nothing."""
        match = patterns.PASSAGE_HEADING.fullmatch(self.text)
        rest = (match and match["rest"]) or ""
        return ("" if patterns.RANGE.match(rest) else rest) if match else None

    @cached_property
    def is_section(self) -> bool:
        return len(self.text) < LONGEST_HEADING and patterns.SECTION.match(self.text) is not None

    @property
    def is_title(self) -> bool:
        return bool(self.looks and self.looks[0] & HEADING)

    @property
    def is_code(self) -> bool:
        return bool(self.looks and self.looks[0] & CODE)

    @property
    def is_solution(self) -> bool:
        return bool(self.looks and self.looks[-1] & SOLUTION)

    @cached_property
    def is_instruction(self) -> bool:
        if len(self.text) > LONGEST_INSTRUCTION:
            return patterns.DIRECTIONS.match(self.text) is not None
        text = " ".join((self.body if patterns.OPENS_A_PASSAGE.search(self.text) else self.text).split())
        return bool(patterns.DIRECTIONS.match(text) or patterns.INSTRUCTION.match(text))

    @property
    def is_frame(self) -> bool:
        """Whether it tells of the test, and is no part of a passage or a question."""
        return self.is_instruction or self.is_section or self.heading is not None

    @cached_property
    def is_remark(self) -> bool:
        return patterns.REMARK.match(self.text) is not None


def whole_lines(blocks: Iterable[Block]) -> Iterator[Line]:
    """Those that are not blank. Joins what a PDF's margin, or an instruction's wrapping, has divided."""
    parts: list[Line] = []
    after_blank = is_full = False
    for block in map(_without_circles, blocks):
        # The last two stand around a block of code from Google Docs.
        spaced = re.sub("[\xa0\u2003\u3000\u200b\ufeff\uec02\uec03]", " ", block.text)
        if (text := spaced.strip()) and text != BULLET.strip():
            indent = len(spaced) - len(spaced.lstrip())
            looks = block.looks[indent : indent + len(text)]
            line = _unbulleted(Line(block.place, text, looks, after_blank, indent))
            if parts and not _continues(line, parts, is_full):
                yield joined(parts)
                parts = []
            parts.append(line)
        after_blank, is_full = not text, block.is_full if text else is_full
    yield from [joined(parts)] if parts else []


def _without_circles(block: Block) -> Block:
    """Options may be labelled with letters or numbers in circles."""
    if block.text.lstrip()[:1] not in _CIRCLED:
        return block
    texts = [_CIRCLED.get(each, each) for each in block.text]
    looks = bytes(look for text, look in zip(texts, block.looks, strict=False) for _ in text)
    return replace(block, text="".join(texts), looks=looks)


def _continues(line: Line, parts: list[Line], is_full: bool) -> bool:
    if parts[-1].text in ("[ ]", "[x]"):
        return True
    # A PDF's passage may be spaced more widely than its questions.
    is_parted = line.after_blank and not (is_full and line.text[0].islower())
    if is_parted or line.number is not None or line.is_lettered or line.key is not None:
        return False
    is_unfinished = parts[-1].text[-1] not in '.?!:"\u201d)_'
    if is_full and is_unfinished and not (line.label or line.text[0].isdigit() or parts[0].is_instruction):
        return not (line.is_section or line.is_remark or line.heading is not None)
    return is_unfinished and line.text[0].islower() and (parts[0].is_instruction or is_full)


def joined(parts: list[Line]) -> Line:
    if len(parts) == 1:
        return parts[0]
    text, looks = " ".join(part.text for part in parts), b"\0".join(part.looks for part in parts)
    return replace(parts[0], text=text, looks=looks if len(looks) == len(text) else b"")


def _unbulleted(line: Line) -> Line:
    if not (bullet := patterns.BULLET.match(line.text)):
        return line
    rest = replace(line.piece(bullet.end()), after_blank=line.after_blank)
    is_star = line.text[0] == "*" and rest.is_lettered
    is_part = rest.is_lettered or rest.number is not None or rest.key is not None or rest.is_remark
    return rest if is_part and not is_star else line
