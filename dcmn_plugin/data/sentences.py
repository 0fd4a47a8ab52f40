"""Splits a passage into sentences, as character spans.

Exam passages defeat the usual splitters in two ways: they glue sentences together (`end.Next`), and
they set headings, lists and timetables on lines with no full stop.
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


def split_sentences(text: str) -> list[Span]:
    """Return spans in order. Together they hold every character that is not white space."""
    cuts = [match.end() for match in _BOUNDARY.finditer(text) if not _is_abbreviation(text, match.end())]
    pieces = (_TRIMMED.search(text, *span) for span in zip([0, *cuts], [*cuts, len(text)], strict=True))
    return [piece.span() for piece in pieces if piece]


def _is_abbreviation(text: str, end: int) -> bool:
    return bool(
        _NOT_AN_ENDING.search(text, max(0, end - _LONGEST_ABBREVIATION), end)
        or _NUMBER_SIGN.match(text, max(0, end - len("No.")))
    )
