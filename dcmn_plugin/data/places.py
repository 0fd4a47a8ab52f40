"""Where a question stands, as the test's own author sees it."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dcmn_plugin.data.passage import Passage, Question

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".parquet")
# A table's number is a row, which a cell with paragraphs makes differ from the line.
TABLE_ROW = re.compile(
    rf"(.*(?:{'|'.join(map(re.escape, TABLE_SUFFIXES))})(?:\.\w+)?):(\d+)(?: \((sheet .*)\))?", re.IGNORECASE
)
_SAYS_WHAT_IT_IS = re.compile(r"question\b", re.IGNORECASE)


def title_of(number: str) -> str:
    return number if _SAYS_WHAT_IT_IS.match(number) else f"Question {number}"


def place_of(passage: "Passage", question: "Question") -> str:
    """`Question 6 (paper.docx:37)` or `row 4 (set.csv)`. With neither a number nor a row, `FILE:LINE`."""
    source = question.source or passage.source
    names = [title_of(question.number)] if question.number else []
    if row := TABLE_ROW.fullmatch(source):
        names.append(f"row {row[2]}")
        source = ", ".join(filter(None, [row[1], row[3]]))
    return f"{', '.join(names)} ({source})" if names and source else source or "".join(names)
