"""The checks that a reader of tables and JSON makes on itself: what did it leave that may have mattered?"""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from dcmn_plugin.data.entries import Entry, Note
from dcmn_plugin.data.fields.keys import ANSWER_FORMATS, GivenKey
from dcmn_plugin.data.fields.names import is_key_name
from dcmn_plugin.data.fields.shape import Settings
from dcmn_plugin.data.found import listed
from dcmn_plugin.data.passage import NO_PASSAGE, Passage, Question
from dcmn_plugin.data.tables import Table, TableRow, column_key
from dcmn_plugin.data.tables.cells import shown_text

FEWEST_PROSE_CHARACTERS, FIELDS_CHECKED = 150, 20_000
_PASSAGE_NAME = re.compile(
    r"passage|context|(?<!hi)story|article|stimul|excerpt|^reading|^text(id|no|number|ref)"
)
_REMARK_NAME = re.compile(
    r"expla|feedback|rational|reason|hint|solution|comment|note|remark|justif|analys|audit|evidence|instruction"
    r"|direction|description|transl|url|link|image|audio|licen[cs]e|answer"
)
_SEVERAL_ANSWERS = re.compile(r"checkbox|multi(ple)?(choice)?(select|answer|response)|selectall|^msq$")
_NO_OPTIONS = re.compile(
    r"essay|short|open|fill|blank|gap|free|match|numer|text|order|writ|poll|draw|true|complet"
)
_ODD_PASSAGES = {
    "is only a word or two": re.compile(r"\A[\w/-]{1,20}(?: [\w-]{1,20}){0,2}\Z", re.ASCII),
    "has HTML tags": re.compile(r"\A\s*<(?:p|div|h\d)\b"),
}
_STARRED = re.compile(r"^[*✓✔✅] ?\w|\w ?[*✓✔✅]$|\((?i:correct)\)$")
_MONTH = "(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_SLIPS = {
    "a cell shows a formula's error, such as #REF! or #NAME?, in place of its text": re.compile(
        r"#(REF!|NAME\?|VALUE!|DIV/0!|N/A|NUM!|NULL!|SPILL!|ERROR!)"
    ),
    "a cell shows a date, such as 2-Jan, which may have been typed as a fraction, such as 1/2": re.compile(
        rf"\d\d?-{_MONTH}|{_MONTH}-\d\d"
    ),
}


def is_prose(name: str, text: str) -> bool:
    """Whether it is as long as a passage, and not named as something else."""
    has_words = " " in text or not text.isascii()
    return len(text) >= FEWEST_PROSE_CHARACTERS and has_words and not _REMARK_NAME.search(name.lower())


def other_kind(fields: Iterable[tuple[str, Any]], has_options: bool) -> str | None:
    """The record's own word for its kind of question, if that is not one with a single right option."""
    for name, value in fields:
        if name.lower().endswith(("type", "kind", "format")):
            kind = column_key(shown := shown_text(value))
            if _SEVERAL_ANSWERS.search(kind) or (not has_options and _NO_OPTIONS.search(kind)):
                return shown
    return None


def checked_rows(table: Table, used: Iterable[str], notes: list[Note]) -> Iterator[TableRow]:
    """Passes the rows on, and then adds to `notes` what a spreadsheet has hidden or changed in them."""
    places: dict[str, list[str]] = {}
    columns = [table.names.index(name) for name in used]
    for row in table.rows:
        yield row
        texts = [] if row.fault else list(map(row.shown, columns))
        doubts = [doubt for doubt, sign in _SLIPS.items() if any(map(sign.fullmatch, texts))]
        if any(getattr(cell, "is_hidden", False) for cell in row.cells):
            doubts.append("the row or its sheet is hidden, but is read; delete it to leave it out")
        for doubt in doubts:
            places.setdefault(doubt, []).append(row.source)
    notes += [Note(f"{listed(sources, 3)}: {doubt}") for doubt, sources in places.items()]


def with_doubts(entries: Iterable[Entry], settings: Settings) -> Iterator[Entry]:
    """Passes the entries on, and then warns of unused fields that look like a passage or a key."""
    places: dict[str, list[str]] = {}
    unwanted = {role for role, headings in settings.mapped if not headings}
    room = FIELDS_CHECKED
    for entry in entries:
        yield entry
        if not isinstance(entry, Passage):
            continue
        for oddity in (oddity for oddity, sign in _ODD_PASSAGES.items() if sign.search(entry.text)):
            places.setdefault(f"the passage {oddity}, and is read as it is", []).append(entry.source)
        for question in entry.questions:
            if question.answer is None and sum(map(bool, map(_STARRED.search, question.options))) == 1:
                places.setdefault("a sign on one option may mark the key", []).append(question.source)
            for name, value in islice(question.unused, room) if room else ():
                room -= 1
                if doubt := _doubt(name, value, entry, question, unwanted):
                    places.setdefault(f'"{name}" {doubt}', []).append(question.source)
    yield from (Note(f"{listed(sources, 3)}: {doubt}") for doubt, sources in places.items())


def _doubt(name: str, value: Any, passage: Passage, question: Question, unwanted: set[str]) -> str | None:
    text = " ".join(map(str, value)) if isinstance(value, list | dict) else shown_text(value)
    if not text or name == NO_PASSAGE or name.startswith("Audit "):
        return None
    is_named_so = _PASSAGE_NAME.search(column_key(name)) and not _REMARK_NAME.search(name.lower())
    is_longer = is_prose(name, text) and (
        is_named_so or len(text) > max(len(passage.text), len(question.text))
    )
    is_missed = (is_longer and text not in passage.text) or (is_named_so and not passage.text)
    if is_missed and "passage" not in unwanted and text.lower() not in ("false", "none", "no", "n/a"):
        return "is not read, but may be the passage or name it; if so, set the reader's columns"
    if "answer" in unwanted or question.key_fault or not (is_key_name(name) or question.answer is None):
        return None
    meanings = GivenKey.of(text, question, ANSWER_FORMATS).meanings
    if question.answer is not None:
        return (
            "names another option than the key does"
            if meanings and question.answer not in meanings.values()
            else None
        )
    if is_key_name(name) or meanings.keys() & {"letter", "text"}:
        return "is not read, but may be the key; if so, set the reader's columns"
    return None
