"""Findings that an editor has dismissed in the workbook. They stay so while their question is unchanged."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from more_itertools import consume

from dcmn_plugin.audit.findings import RULES
from dcmn_plugin.audit.wording import spaced
from dcmn_plugin.data import InputError, Note, Passage, Question
from dcmn_plugin.data.files import Source
from dcmn_plugin.data.found import told
from dcmn_plugin.data.tables import column_key
from dcmn_plugin.data.tables.cells import shown_text
from dcmn_plugin.data.tables.table import sheets_of

DISMISS, FLAGS, FINGERPRINT = "Audit dismiss", "Audit flags", "Audit fingerprint"
_ALL = {"x", "y", "yes", "all", "ok", "true", "1", "dismiss", "dismissed", "\u00d7", "\u2713", "\u2714"}
_NONE = {"", "n", "no", "false", "0", "-"}

# For a question's fingerprint, the flags that are dismissed.
Dismissals = dict[str, set[str]]
# A row's place, and its cells by their headings.
Row = tuple[str, Mapping[str, Any]]


def fingerprint(passage: Passage, question: Question) -> str:
    """It starts with a letter, or a spreadsheet might take it for a number."""
    parts = [*map(spaced, (passage.text, question.text, *question.options)), question.answer]
    return "q" + hashlib.blake2b(json.dumps(parts).encode(), digest_size=6).hexdigest()


def dismissals_in(rows: Iterable[Row], notes: list[Note] | None = None) -> Dismissals:
    """A row with an empty cell gets an empty set, so that it can undo an earlier workbook's."""
    flags = {column_key(name): flag for flag, rule in RULES.items() for name in (flag, rule.title)}
    found: Dismissals = {}
    for source, cells in rows:
        if not (question := shown_text(cells.get(FINGERPRINT))):
            continue
        own = found.setdefault(question, set())
        for word in _listed(cells.get(DISMISS)):
            if word in _ALL:
                own.update(filter(None, _listed(cells.get(FLAGS))))
            elif flag := flags.get(column_key(word)):
                own.add(flag)
            elif word not in _NONE:
                cause = (
                    f'{word!r:.40} under "{DISMISS}" names no finding; write x for all, or one of "{FLAGS}"'
                )
                _warn(f"{source}: {cause}", notes)
    return found


def _warn(text: str, notes: list[Note] | None) -> None:
    """A workbook may be both the input and in the audit's folder, and so be read twice."""
    if Note(text) not in (notes or ()):
        consume(told([Note(text)], notes))


def _listed(cell: Any) -> list[str]:
    return [word.strip().lower() for word in re.split(r"[,;\n]", shown_text(cell))]


def rows_read(passages: Iterable[Passage]) -> Iterator[Row]:
    """The input may itself be an audit's workbook."""
    return ((each.source, dict(each.unused)) for passage in passages for each in passage.questions)


def rows_of_workbook(path: Path, notes: list[Note]) -> Iterator[Row]:
    try:
        for sheet in sheets_of(Source(str(path))):
            if table := sheet.table(lambda header: (FINGERPRINT in header, 1)):
                yield from (
                    (row.source, dict(zip(table.names, row.cells, strict=False))) for row in table.rows
                )
    except InputError as error:
        _warn(f"{error}; so its dismissals are not known", notes)
