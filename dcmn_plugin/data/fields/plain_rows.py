"""The columns that we write for questions of any format. They read back exactly, whatever the settings."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from more_itertools import rstrip, sliced

from dcmn_plugin.data.cloze import cloze_options
from dcmn_plugin.data.entities import has_placeholder
from dcmn_plugin.data.entries import attempted
from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.fields.keys import LETTER_OR_TEXT, GivenKey, Outcome, keyed, refuse_gap
from dcmn_plugin.data.files import parse_json
from dcmn_plugin.data.passage import Passage, Question
from dcmn_plugin.data.records import Record, letter
from dcmn_plugin.data.tables import Table, TableRow
from dcmn_plugin.data.tables.cells import cell_text

KEY, SOURCE, ORIGIN = "answer letter", "Audit source", "Converted from"
# Half of what a cell holds, since it counts some characters twice. Longer text goes on in further columns.
CELL_CHARACTERS = 16_000
_MORE = " (continued)"
_EMPTY, _UNUSABLE = "[empty]", "[unusable] "
_STARTS_FORMULA = re.compile(r"'*+(?![-+]?[\d.,]+%?\Z)(?:\s*[-+=@]|[\t\r])")


def is_plain(header: Sequence[str]) -> bool:
    return KEY in header and (SOURCE in header or ORIGIN in header)


def as_csv_text(text: str) -> str:
    """A CSV file has no types. An apostrophe in front is how spreadsheets mark text."""
    return f"'{text}" if _STARTS_FORMULA.match(text) else text


def _from_csv(cell: Any) -> Any:
    """A workbook's cells are no plain strings, and so stay as they are."""
    return cell.removeprefix("'") if isinstance(cell, str) and _STARTS_FORMULA.match(cell) else cell


def plain_header(most_options: int) -> list[str]:
    options = (f"option {letter(index)}" for index in range(max(2, most_options)))
    return ["id", "passage", "number", "question", *options, KEY, "type", "category", "entities"]


def plain_cells(passage: Passage, question: Question) -> Iterator[tuple[str, Any]]:
    """Each heading with its value. A heading comes again where a text needs more cells."""
    options = (
        () if question.is_cloze and question.options == cloze_options(passage.text) else question.options
    )
    key = question.key_fault and _UNUSABLE + question.key_fault
    if question.answer is not None:
        key = letter(question.answer) if options else question.options[question.answer]
    values = {"id": passage.id, "passage": passage.text, "question": question.text, KEY: key}
    values |= {f"option {letter(at)}": text if text.strip() else _EMPTY for at, text in enumerate(options)}
    values |= {"number": question.number, "type": question.type, "category": question.category}
    values["entities"] = (
        json.dumps(passage.entity_names, ensure_ascii=False) if passage.entity_names else None
    )
    for name, value in values.items():
        if isinstance(value, str):
            yield from (
                (name + _MORE * bool(at), each) for at, each in enumerate(sliced(value, CELL_CHARACTERS))
            )
        elif value is not None:
            yield name, value


def plain_passages(table: Table) -> Iterator[Passage | InputError]:
    """One for each row."""
    options = plain_header(len(table.names))[4:-4]
    ours = set(plain_header(len(table.names)))
    return (attempted(_passage, row, table.names, options, ours) for row in table.rows)


def _passage(row: TableRow, names: list[str], option_names: list[str], ours: set[str]) -> Passage:
    with located(row.source):
        texts: dict[str, str] = dict.fromkeys(ours, "")
        others = []
        for place, heading in enumerate(names):
            if (name := heading.removesuffix(_MORE)) in ours:
                texts[name] += cell_text(_from_csv(row.at(place)))
            else:
                others.append((_from_csv(heading), _from_csv(row.at(place))))
        options = tuple(rstrip(map(texts.__getitem__, option_names), lambda text: not text))
        refuse_gap(options)
        if not options and has_placeholder(texts["question"]):
            options = cloze_options(texts["passage"])
        question = Question(
            texts["question"],
            tuple("" if text == _EMPTY else text for text in options),
            type=texts["type"] or None,
            category=texts["category"] or None,
            source=row.source,
            unused=tuple(others),
            labels=tuple(letter(at).lower() for at in range(len(options))),  # the headings are their labels
            number=texts["number"].strip() or None,
        )
        entities = Record(parse_json(texts["entities"] or "{}", "entities")).fields
        asked = (keyed(question, _key(texts[KEY].strip(), question)),)
        return Passage(texts["passage"], asked, texts["id"] or None, None, row.source, entities)


def _key(text: str, question: Question) -> Outcome:
    """The heading declares a letter. A cloze question's key, or a user's correction, may be text."""
    if text.startswith(_UNUSABLE):
        return InputError(text.removeprefix(_UNUSABLE))
    key = GivenKey.of(text, question, LETTER_OR_TEXT)
    return key.read_as("letter" if "letter" in key.meanings else "text")
