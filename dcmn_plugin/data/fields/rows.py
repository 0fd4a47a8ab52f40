"""A table's rows as drafts, one question each."""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from dcmn_plugin.data.entries import attempted
from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.fields.drafts import Draft, question_of, refuse_code, subset_of
from dcmn_plugin.data.fields.names import spellings
from dcmn_plugin.data.fields.shape import Shape, shape_of
from dcmn_plugin.data.fields.sheets import QuestionSheet, passage_key
from dcmn_plugin.data.passage import Passage
from dcmn_plugin.data.tables import TableRow
from dcmn_plugin.data.tables.cells import cell_text, is_blank

logger = logging.getLogger(__name__)

_QUESTION_NUMBER = re.compile(r"Q?\d+\.?", re.IGNORECASE)


def row_drafts(sheet: QuestionSheet, repeat_passage: bool) -> Iterator[Draft | InputError]:
    table, shape = sheet.table, sheet.shape
    for role, name in shape.lacking.items():
        logger.warning("%s: there is no column %s for the %s", table.source, name, role)
    headings = [spellings(name)[0] for name in table.names]
    for name in shape.used:
        if headings.count(spellings(name)[0]) > 1:
            raise InputError(f'the header has several columns named "{name}"', table.source)
    places = {name: table.names.index(name) for name in shape.used}
    above = None
    for row in table.rows:
        draft = attempted(_draft, row, places, sheet, above if repeat_passage else None)
        if isinstance(draft, Draft):
            above = draft.passage
        if draft is not None:
            yield draft


def _draft(
    row: TableRow, places: dict[str, int], sheet: QuestionSheet, above: Passage | None
) -> Draft | None:
    shape = sheet.shape
    with located(row.source):
        values = {name: row.at(place) for name, place in places.items()}
        # Templates number their rows before anyone fills them in.
        if all(is_blank(value) for name, value in values.items() if name != shape.fields.get("id")):
            return None
        text, passage_id = _passage(values, sheet, above)
        question, key = question_of(values, shape, text, row.source, is_table=True)
        if _QUESTION_NUMBER.fullmatch(question.text):
            _refuse_a_number_for_a_question(question.text, shape)
        record = tuple(zip(sheet.table.names, row.cells, strict=False))
        question = replace(
            question, record=record, unused=tuple(each for each in record if each[0] not in places)
        )
        return Draft(
            Passage(text, (question,), passage_id, subset_of(passage_id, shape), row.source), (key,), shape
        )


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
        return "", row_id or None
    if "passage" not in fields and "passage_id" not in fields:
        raise InputError('the workbook has a sheet of passages, but this one has no column "Passage ID"')
    if passage_key(text or code) in sheet.passages:
        return sheet.passages[passage_key(text or code)], row_id or (text or code).strip()
    if sheet.passages and code and not text:
        raise InputError(f"no passage has the id {code!r:.40}")
    if text:
        refuse_code(text)
        return text, row_id or None
    if above is None:
        raise InputError("the passage is empty; if it is the one above, set the reader's repeat_passage")
    return above.text, row_id or above.id
