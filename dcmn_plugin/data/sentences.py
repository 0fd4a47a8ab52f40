"""Splits a passage into sentences, as character spans.

Exam passages defeat the usual splitters in two ways: they glue sentences together (`end.Next`), and
they set headings, lists and timetables on lines with no full stop. Other passages come in lower case,
or in HTML.
"""

import re

Span = tuple[int, int]

_CLOSERS = "\"'\u201d\u2019)\\]\u300d\u300f"
_BOUNDARY = re.compile(
    rf"""
      (?<![.!?])[.!?]++[{_CLOSERS}]*+(?=\s++[^a-z\s])           # a stop, unless lower case follows
    | (?<=[a-z0-9])[.!?](?:[{_CLOSERS}](?=[A-Z])|(?=[A-Z][a-z]|[AI][\s']))  # end.Next
    | (?<=[^.\s][ ])[.!?](?=[ ]++[^.\s])                        # a stop set apart, in tokenised text
    | [\u3002\uff01\uff1f]++[{_CLOSERS}]*+                      # full-width stops need no space
    | \n(?![ \t]*+[a-z])                                        # a line break, unless it wraps a sentence
    """,
    re.VERBOSE,
)
_NOT_AN_ENDING = re.compile(
    r"(?:\b(?:Mr|Mrs|Ms|Dr|Prof|St|Mt|vs|e\.g|i\.e)|(?<![\w'\u2019])[A-HJ-Z]|^[ \t]*\d{1,2})\.\Z",
    re.MULTILINE,
)
_NUMBER_SIGN = re.compile(r"\bNo\. ?\d")
_LONGEST_ABBREVIATION = 8
_TRIMMED = re.compile(r"\S(?:.*\S)?", re.DOTALL)

_PAGE_WIDTHS, _FULL_LINE = range(30, 200), 0.8
_IS_PROSE = re.compile(rf"[.!?][{_CLOSERS}]*+(?!\S)|\A\s*+[a-z]")
_GOES_ON = re.compile(r"(?:,|\b(?:a|an|the|of|to|in|on|at|by|for|from|with|and|or|that|Mrs?\.|Dr\.))\Z")
# A bullet, a number in a list, a speaker or a timetable's hour.
_ITEM = re.compile(r"[-*\u2022\u25a0-\u25ff]|\(?\w{1,2}[.)]\s|[\w.]++(?: [\w.]++)?:")

_STOP_BEFORE_LOWER_CASE = re.compile(
    rf"""
      (?<![.!?\s])\.[{_CLOSERS}]*+(?=\s++[a-z])
    | (?<![.!?\s])[!?]++(?=\s++[a-z])                           # not "why?" she asked
    """,
    re.VERBOSE,
)
_LOWER_CASE_ABBREVIATION = re.compile(
    r"(?:\b(?:mr|mrs|ms|dr|prof|st|mt|vs|etc|jr|sr|inc|ltd|approx)|(?<![\w'\u2019])[a-z])\.\Z", re.IGNORECASE
)
_USUAL_STOP = re.compile(rf"[.!?][{_CLOSERS}]*+\s*+[\"\u201c]?(?!I\b)[A-Z]|[ ][.!?](?!\S)")
_BLOCK_TAG = r"</?(?i:p|div|br|hr|li|ul|ol|h[1-6]|tr|table|blockquote|html|body)(?:\s[^<>]{0,500})?/?>"
_BREAK = re.compile(
    rf"""
      (?<![a-z,][ ]){_BLOCK_TAG} | {_BLOCK_TAG}(?![ ][a-z]|[.,])  # not: the tag <p> opens a paragraph
    | (?<=[.!?])</(?:b|i|u|em|strong|span|a)>(?!\s*+[a-z,])
    """,
    re.VERBOSE,
)


def split_sentences(text: str) -> list[Span]:
    """Return spans in order. Together they hold all but white space and the HTML tags between sentences."""
    text = _unwrapped(text)
    cuts = [match.end() for match in _BOUNDARY.finditer(text) if not _is_abbreviation(text, match.end())]
    gaps = sorted(
        [(cut, cut) for cut in cuts + _lower_case_cuts(text)] + [m.span() for m in _BREAK.finditer(text)]
    )
    spans, start = [], 0
    for gap_start, gap_end in [*gaps, (len(text), len(text))]:
        if piece := _TRIMMED.search(text, start, max(start, gap_start)):
            spans.append(piece.span())
        start = max(start, gap_end)
    # The tokens of a passage that is nothing but tags still need a sentence.
    return spans or [piece.span() for piece in _TRIMMED.finditer(text)]


def _unwrapped(text: str) -> str:
    """With a space for each line break that only wraps a paragraph, as in text copied from a PDF."""
    lines = text.split("\n")
    filled = [at for at, line in enumerate(lines) if line.strip()]
    widths = sorted(len(lines[at].rstrip()) for at in filled)
    if len(filled) < 2 or (width := widths[len(widths) * 9 // 10]) not in _PAGE_WIDTHS:
        return text
    endings = ["\n"] * len(lines)
    for at, below, further in zip(filled, filled[1:], [*filled[2:], filled[-1]], strict=False):
        line, following = lines[at].rstrip(), lines[below].lstrip()
        is_full = len(line) + 1 + len(following.split()[0]) > _FULL_LINE * width and not line.endswith(":")
        # The lines of a list or a timetable may be of one length too, but they hold no sentences.
        is_prose = not _ITEM.match(following) and any(map(_IS_PROSE.search, (following, lines[further])))
        if is_full and (following[0].islower() or (below == at + 1 and (is_prose or _GOES_ON.search(line)))):
            endings[at:below] = " " * (below - at)
    return "".join(map(str.__add__, lines, endings))[:-1]


def _lower_case_cuts(text: str) -> list[int]:
    """A stop before lower case ends a sentence only where the writer mostly does without capitals."""
    cuts = [
        match.end()
        for match in _STOP_BEFORE_LOWER_CASE.finditer(text)
        if not _is_abbreviation(text, match.end())
        and not _LOWER_CASE_ABBREVIATION.search(
            text, max(0, match.end() - _LONGEST_ABBREVIATION), match.end()
        )
    ]
    return cuts if cuts and len(cuts) > len(_USUAL_STOP.findall(text)) else []


def _is_abbreviation(text: str, end: int) -> bool:
    return bool(
        _NOT_AN_ENDING.search(text, max(0, end - _LONGEST_ABBREVIATION), end)
        or _NUMBER_SIGN.match(text, max(0, end - len("No.")))
    )
