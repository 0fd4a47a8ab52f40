"""Sorts a file's tables into those of questions and those of passages, and makes a draft of each row."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import dropwhile
from typing import Any

from dcmn_plugin.data.entries import Detail, Entry, Note, Skipped, attempted
from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.fields.doubts import is_prose, other_kind
from dcmn_plugin.data.fields.drafts import Draft, code_error, is_code, question_of, subset_of
from dcmn_plugin.data.fields.names import NAMES, spellings
from dcmn_plugin.data.fields.objects import first_shapes
from dcmn_plugin.data.fields.plain_rows import is_plain
from dcmn_plugin.data.fields.shape import ADVICE, Mapped, Settings, Shape, shape_of
from dcmn_plugin.data.files import Source, Syntax
from dcmn_plugin.data.passage import Passage
from dcmn_plugin.data.records import json_values
from dcmn_plugin.data.tables import TABLE_SUFFIXES, Table, TableRow, column_key
from dcmn_plugin.data.tables.cells import cell_text, is_blank, shown_text
from dcmn_plugin.data.tables.table import Sheet, sheets_of

MMLU_COLUMNS = ["question", "A", "B", "C", "D", "last column"]
_PASSAGE_NAMES = {column_key(str(name)) for name in NAMES["passage"]}
_PASSAGE_TAG = re.compile(r"(?:\[(?:passage|text)[ \d]*\]:?|(?:passage|text)[ \d]*:)\s*(?=\S)", re.IGNORECASE)
_DITTO = re.compile(
    r'\(?(same( passage| text)?( as (above|before|previous))?|(see|as) above|ditto)\.?\)?|["\u3003]',
    re.IGNORECASE,
)
_ASKED = ("question", "answer")
_QUESTION_NUMBER = re.compile(r"Q?\d+\.?", re.IGNORECASE)


@dataclass(frozen=True)
class QuestionSheet:
    """`passages` has the texts that stand on other sheets, by their ids."""

    table: Table
    shape: Shape
    passages: dict[str, str]
    has_header: bool = True


def passage_key(code: str) -> str:
    return " ".join(code.casefold().split())


def question_sheets(file: Source, settings: Settings) -> Iterator[QuestionSheet | Note]:
    mapped = settings.mapped
    found: list[QuestionSheet] = []
    others: list[tuple[Table, Shape, bool]] = []
    for sheet in sheets_of(file, settings.sheet):
        if table := sheet.table(lambda header: _likeness(_shape(header, mapped))):
            shape = _shape(table.names, mapped)
            if not _fault(table, shape):
                found += [QuestionSheet(table, shape, {})] * sheet.is_chosen
            elif not mapped and sheet.is_chosen and (headless := _without_header(sheet)):
                found.append(headless)
            else:
                others.append((table, shape, sheet.is_chosen))

    passages: dict[str, str] = {}
    for table, shape, is_chosen in sorted(others, key=lambda other: -_likeness(other[1])[1]):
        if any(_refers_to_passages(each.shape) for each in found) and _add_passages(table, shape, passages):
            continue
        # Beside a whole table, a sheet with nothing of a question is a cover or notes.
        if is_chosen and (not found or _is_meant_to_be_read(table, shape)):
            raise InputError(_fault(table, shape), table.source)
        if is_chosen:
            yield Note(f"{table.source}: skipped, with {_fault(table, shape)}")
    yield from (replace(sheet, passages=passages) for sheet in found)


def columns_of(path: str) -> tuple[list[str], dict[str, str]]:
    """The column names of a table or of JSON, even a refused one, and those of the `passage` and `answer`."""
    file, shapes = Source.of(path), []
    with suppress(InputError):
        if file.syntax is Syntax.JSON:
            shapes = first_shapes(json_values(file))
        elif file.suffix in TABLE_SUFFIXES:
            tables = (sheet.table(lambda header: _likeness(_shape(header, ()))) for sheet in sheets_of(file))
            shapes = sorted((_shape(each.names, ()) for each in tables if each), key=_likeness)[-1:]
    names = dict.fromkeys(
        name for shape in shapes for name in shape.names if name not in ("", shape.fields.get("questions"))
    )
    taken = {role: name for shape in shapes for role, name in shape.fields.items()}
    return list(names), {role: taken[role] for role in ("passage", "answer") if role in taken}


def _shape(header: list[str], mapped: Mapped) -> Shape:
    shape = shape_of(tuple(header), () if is_plain(header) else mapped, is_table=True)
    if shape.missing == ["question"] and "questions" in map(column_key, header):  # a heading in the plural
        return shape_of(tuple(header), (*mapped, ("question", ("questions",))), is_table=True)
    return shape


def _likeness(shape: Shape) -> tuple[bool, int]:
    return shape.has_options and not shape.missing, len(set(shape.used) - {""})


def _fault(table: Table, shape: Shape) -> str:
    among = f"among: {', '.join(table.header):.300}{ADVICE}"
    if shape.missing:
        return f"no column named {', '.join(shape.missing)} {among}"
    if not shape.has_options:
        return f"expected the columns option_a, option_b and so on, with none left out, {among}"
    return ""


def _is_meant_to_be_read(table: Table, shape: Shape) -> bool:
    has_question = spellings(shape.fields.get("question", "text"))[0] != "text"
    return has_question or table.has("passage") or any(shape.option_fields)


def _refers_to_passages(shape: Shape) -> bool:
    return "passage" in shape.fields or "passage_id" in shape.fields


def _add_passages(table: Table, shape: Shape, passages: dict[str, str]) -> bool:
    """If the table is one of passages and their ids, adds them. `Passage` may head either column."""
    texts = [
        name
        for name in table.header
        if name == shape.fields.get("passage") or spellings(name)[1] in _PASSAGE_NAMES
    ]
    ids = [shape.fields[role] for role in ("passage_id", "id") if role in shape.fields]
    if not texts or any(shape.option_fields) or table.has("question") or len(table.header) < 2:
        return False
    rows: list[tuple[str, dict[str, str]]] = []
    for row in table.rows:
        with located(row.source):
            rows.append((row.source, {name: row.text(name) for name in {*texts, *ids, table.header[0]}}))
    text_column = max(texts, key=lambda name: sum(len(cells[name]) for _, cells in rows))
    id_column = next((name for name in [*ids, *texts, table.header[0]] if name != text_column), None)
    if id_column is None:
        return False
    for source, cells in rows:
        code, text = cells[id_column], cells[text_column]
        if text and not code:
            raise InputError(f'the passage has no id in "{id_column}"', source)
        if text and not is_code(text) and passages.setdefault(passage_key(code), text) != text:
            raise InputError(f"another passage also has the id {code!r:.40}", source)
    return True


def _without_header(sheet: Sheet) -> QuestionSheet | None:
    """MMLU's files have no header. Each row is a question, four options and a letter."""
    for table in sheet.tables_under(MMLU_COLUMNS):
        try:
            rows = list(dropwhile(lambda row: row.filled < 2, table.rows))  # past any title
        except InputError:  # the wrong separator
            continue
        fits = [len(row.cells) >= 6 and row.shown(5).upper() in tuple("ABCD") for row in rows]
        # Then the first column is a number or a passage, and the first option would be the question.
        second_is_question = 2 * sum(
            row.shown(1).endswith("?") or is_code(row.shown(0)) for row in rows
        ) > len(rows)
        if 2 * sum(fits) > len(rows) and fits[0] and not second_is_question:
            shape = shape_of(tuple(MMLU_COLUMNS), (("answer", ("last column",)),), is_table=True)
            return QuestionSheet(replace(table, rows=iter(rows)), shape, {}, has_header=False)
    return None


def row_drafts(sheet: QuestionSheet, repeat_passage: bool) -> Iterator[Draft | Entry]:
    table, shape = sheet.table, sheet.shape
    for role, name in shape.lacking.items():
        yield Note(f"{table.source}: there is no column {name} for the {role}")
    headings = [spellings(name)[0] for name in table.names]
    for name in shape.used:
        if headings.count(spellings(name)[0]) > 1 and name != shape.fields.get("number"):
            raise InputError(f'the header has several columns named "{name}"', table.source)
    places = {name: table.names.index(name) for name in shape.used}
    option_places = [places[name] for name in shape.option_fields or [shape.fields["options"]]]
    above, code_above, has_own_rows = None, "", False
    for row in table.rows:
        filled = sum(at < len(row.cells) and not is_blank(row.cells[at]) for at in option_places)
        kind = other_kind(zip(table.names, row.cells, strict=False), filled >= min(2, len(option_places)))
        if row.fault and not kind:
            yield InputError(row.fault, row.source)
            continue
        wording, key = (row.shown(places.get(shape.fields.get(role, ""), len(row.cells))) for role in _ASKED)
        if not filled and not kind and (found := _passage_row(row, places, shape)):
            above, has_own_rows = Passage(found[0], ()), True
            yield found[1]
        elif wording and (kind or not (filled or key)):
            yield Skipped(kind or "without options", row.source)
        else:
            code = row.shown(places[shape.fields["passage_id"]]) if "passage_id" in shape.fields else ""
            goes_on = repeat_passage or has_own_rows or (code and code == code_above)
            if isinstance(draft := attempted(_draft, row, places, sheet, above, bool(goes_on)), Draft):
                above, code_above = draft.passage, code
            yield from [draft] if draft else []


def _passage_row(row: TableRow, places: dict[str, int], shape: Shape) -> tuple[str, Entry] | None:
    """A row with a text and no options or key holds the passage of the rows below it."""
    shown = {role: row.shown(places[name]) for role, name in shape.fields.items()}
    text = max(map(row.shown, range(len(row.cells))), key=len)
    tag = _PASSAGE_TAG.match(text)
    if shown.get("answer") or shown.get("question", "") not in ("", text):
        return None
    if tag or (text == shown.get("passage") and not is_code(text)):
        return text[tag.end() if tag else 0 :], Detail("passages in rows of their own")
    cause = "the row has a long text and no options, and is taken for the passage of the rows below"
    return (text, Note(f"{row.source}: {cause}")) if is_prose("", text) else None


def _draft(
    row: TableRow, places: dict[str, int], sheet: QuestionSheet, above: Passage | None, goes_on: bool
) -> Draft | None:
    """With `goes_on`, a row with no passage has the one `above`."""
    shape = sheet.shape
    with located(row.source):
        values = {name: row.at(place) for name, place in places.items()}
        values |= {name: row.shown(sheet.table.names.index(name)) for name in shape.second_keys[:1]}
        # Templates number their rows before anyone fills them in.
        numbering = (shape.fields.get("id"), shape.fields.get("number"))
        if all(is_blank(value) for name, value in values.items() if name not in numbering):
            return None
        if above and _DITTO.fullmatch(shown_text(values.get(name := shape.fields.get("passage", "")))):
            values[name], goes_on = None, True
        text, passage_id = _passage(values, sheet, above if goes_on else None)
        question, key = question_of(values, shape, text, row.source, is_table=True)
        if _QUESTION_NUMBER.fullmatch(question.text):
            _refuse_a_number_for_a_question(question.text, shape)
        read = places.keys() - {None if text else shape.fields.get("passage_id")}
        record = tuple(zip(sheet.table.names, row.cells, strict=False))
        question = replace(
            question, record=record, unused=tuple(each for each in record if each[0] not in read)
        )
        passage = Passage(text, (question,), passage_id, subset_of(passage_id, shape), row.source)
        return Draft(passage, (key,), shape, is_code(text))


def _refuse_a_number_for_a_question(number: str, shape: Shape) -> None:
    """A column headed Question may only number the rows, when another could hold their wording."""
    others = tuple(name for name in [*shape.unused, shape.fields.get("passage", "")] if name)
    if wording := shape_of(others, (), is_table=True, nested=True).fields.get("question"):
        cause = (
            f'the question is only {number!r}; if "{wording}" has its wording, set the reader\'s columns to '
        )
        raise InputError(f"{cause}{{question: {wording!r}}}")


def _passage(values: dict[str, Any], sheet: QuestionSheet, above: Passage | None) -> tuple[str, Any]:
    """The text and the id."""
    fields = sheet.shape.fields
    text, code, row_id = (
        cell_text(values.get(fields.get(role, ""))) for role in ("passage", "passage_id", "id")
    )
    row_id = row_id.strip()
    if "passage" not in fields and not sheet.passages:
        return above.text if above else "", row_id or None
    if "passage" not in fields and "passage_id" not in fields:
        raise InputError('the workbook has a sheet of passages, but this one has no column "Passage ID"')
    if passage_key(text or code) in sheet.passages:
        return sheet.passages[passage_key(text or code)], row_id or (text or code).strip()
    if sheet.passages and code and not text:
        raise InputError(f"no passage has the id {code!r:.40}")
    if sheet.passages and is_code(text):
        raise code_error(text)
    if text:
        return text, row_id or None
    if above is None:
        raise InputError("the passage is empty; if it is the one above, set the reader's repeat_passage")
    return above.text, row_id or above.id
