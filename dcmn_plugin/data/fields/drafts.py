"""A draft is a passage whose keys are still as given: some make sense only beside the rest of their set."""

import ast
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from dcmn_plugin.data.cloze import cloze_options
from dcmn_plugin.data.entries import Entry, Note
from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.fields.keys import new_question, refuse_gap
from dcmn_plugin.data.fields.names import OPTION_IS_RIGHT_NAMES, OPTION_LABEL_NAMES, OPTION_TEXT_NAMES
from dcmn_plugin.data.fields.shape import ADVICE, Shape
from dcmn_plugin.data.found import listed
from dcmn_plugin.data.passage import Passage, Question
from dcmn_plugin.data.records import as_list
from dcmn_plugin.data.tables import column_key
from dcmn_plugin.data.tables.cells import cell_text, is_blank, shown_text

_CODE = re.compile(r"(?=.*\d)(?:[A-Za-z]+[ ])?#?[\w./-]{1,40}(?<!\.)|(?i:passage|text) [A-Z]", re.ASCII)
# As a share of the rows.
RARE_CODES = 0.05
LONGEST_LIST = 100_000
_NO_COMMA = re.compile(r"""['"]\s+['"]""")
_RACE_FILE = re.compile(r"(middle|high)\d+\.txt")


@dataclass(frozen=True)
class Options:
    """`labels` are the record's own names for its options. `right` has those that it calls correct."""

    texts: tuple[str, ...]
    labels: tuple[str, ...] = ()
    right: tuple[int, ...] = ()


def options_in_cells(cells: Iterable[Any]) -> Options:
    refuse_gap(texts := tuple(cell_text(cell).strip() for cell in cells))
    return Options(texts)


def options_with_distractors(right: Any, wrong: Iterable[Any]) -> Options:
    """In alphabetical order, or the key would always be the first."""
    key = cell_text(right).strip()
    if not key:
        raise InputError("beside wrong answers there must be the text of the correct answer")
    texts = tuple(sorted([key, *filter(None, options_in_cells(wrong).texts)], key=str.casefold))
    return Options(texts, right=(texts.index(key),))


def options_in_one_field(value: Any, name: str) -> Options:
    if isinstance(value, Mapping) and isinstance(value.get("text"), list):  # ARC on the Hugging Face hub
        return _labelled(value["text"], as_list(value.get("label") or [], f'the labels of "{name}"'))
    if isinstance(value, Mapping):  # {"A": "Oak", "B": "Copper"}
        given = {label: text for label, text in value.items() if text is not None}
        return _labelled(list(given.values()), list(given))
    if not as_list(value, f'"{name}"') or not all(isinstance(option, Mapping) for option in value):
        are_numbers = all(type(option) in (int, float) for option in value)
        return Options(tuple(map(str, value) if are_numbers else value))
    objects = [{column_key(key): field for key, field in option.items()} for option in value]
    texts = [_first(option, OPTION_TEXT_NAMES, None) for option in objects]
    labels = [_first(option, OPTION_LABEL_NAMES, None) for option in objects]
    if texts[0] is None and objects[0].keys() & {"label", "value"}:  # the longer of these is the text
        named = ([option.get(name) for option in objects] for name in ("label", "value"))
        shorter, texts = sorted(named, key=lambda column: sum(len(str(each or "")) for each in column))
        labels = labels if None in shorter else shorter
    flags = [_first(option, OPTION_IS_RIGHT_NAMES, None) for option in objects]
    options = _labelled(texts, [] if labels == texts else [label for label in labels if label is not None])
    scores = [_first(option, ("score", "points", "fraction"), None) for option in objects]
    flags = list(map(bool, scores)) if scores.count(0) == len(scores) - 1 else flags
    right = tuple(index for index, flag in enumerate(flags) if str(flag).lower() in ("true", "1", "yes"))
    return Options(options.texts, options.labels, right)


def _first(fields: dict[str, Any], names: Iterable[str], default: Any) -> Any:
    return next((fields[name] for name in names if name in fields), default)


def _labelled(texts: list[Any], labels: list[Any]) -> Options:
    if labels and len(labels) != len(texts):
        raise InputError(f"{len(texts)} options have {len(labels)} labels")
    return Options(tuple(texts), tuple(str(label).strip() for label in labels))


@dataclass(frozen=True)
class KeyField:
    """`is_index` holds where a number is documented to count from 0, whatever the set's other keys are."""

    value: Any
    options: Options
    shape: Shape
    is_index: bool
    # The key as another field gives it.
    second: str = ""


@dataclass(frozen=True)
class Draft:
    passage: Passage
    keys: tuple[KeyField, ...]
    shape: Shape
    # Whether the passage is a table's cell that `is_code`.
    has_code: bool = False


def is_code(text: str) -> bool:
    """Such as `P1` or `Passage 2`, which stands for a passage that is somewhere else."""
    return len(text) < 60 and _CODE.fullmatch(text.strip()) is not None


def code_error(text: str, source: str = "") -> InputError:
    cause = f"the passage is only {text.strip()!r}, which looks like a code; give its text here, or on a "
    return InputError(
        cause + 'sheet of the same workbook with the columns "Passage ID" and "Passage"', source
    )


def without_codes(drafts: Iterator[Draft | Entry], one_by_one: bool) -> Iterator[Draft | Entry]:
    """Codes are errors, unless they are rare: one of RACE's articles is only "Passage 1"."""
    for seen, draft in enumerate(drafts):
        if not (isinstance(draft, Draft) and draft.has_code):
            yield draft
            continue
        rest = [draft] if one_by_one else [draft, *drafts]
        codes = [each.passage.source for each in rest if isinstance(each, Draft) and each.has_code]
        if are_rare := len(codes) <= RARE_CODES * (seen + len(rest)):
            yield Note(f"{listed(codes, 5)}: the passage looks like a code, but is read as its text")
        for each in rest:
            if isinstance(each, Draft) and each.has_code and not are_rare:
                yield code_error(each.passage.text, each.passage.source)
            else:
                yield each


def question_of(
    values: Mapping[str, Any], shape: Shape, passage: str, source: str, is_table: bool = False
) -> tuple[Question, KeyField]:
    def value(role: str) -> Any:
        return values[shape.fields[role]] if role in shape.fields else None

    text = cell_text(value("question")).strip() if is_table else value("question")
    if shape.options_are_distractors:
        wrong = [*map(values.get, shape.option_fields)] or value("options")
        options = options_with_distractors(value("answer"), _listed(wrong))
    elif shape.option_fields:
        options = options_in_cells(map(values.get, shape.option_fields))
    elif "options" not in shape.fields:
        options = Options(cloze_options(passage))
    elif is_table:
        options = _options_in_a_cell(value("options"), shape.fields["options"])
    else:
        options = options_in_one_field(value("options"), shape.fields["options"])
    text = "" if text is None else text
    labels: dict[str, Any] = {role: label_of(value(role)) for role in ("type", "category", "number")}
    question = new_question(text, options.texts, source=source, **labels)

    key = None if shape.options_are_distractors else value("answer")
    if isinstance(key, list) and len(key) == 1 and not isinstance(key[0], list | dict):
        key = key[0]
    is_index = shape.fields.get("answer", "").strip().lower() == "answer" and not shape.option_fields
    if is_table:  # MMLU on the Hugging Face hub
        is_index &= shape.fields.get("options", "").lower() == "choices" and isinstance(
            value("options"), list
        )
    elif isinstance(given := value("options"), list) and given:
        # A number may then be an option itself, or its id.
        is_index &= type(given[0]) not in (int, float) and str(key) not in options.labels
    if not is_index and not isinstance(key, list | dict):
        key = cell_text(key).strip()
    if shape.option_fields and isinstance(key, str) and len(key) > 3 and key not in options.texts:
        headings = list(map(column_key, shape.option_fields))
        if column_key(key) in headings:  # such as option2
            options, key = replace(options, right=(headings.index(column_key(key)),)), None
    second = next((shown_text(values.get(name)) for name in shape.second_keys), "")
    return question, KeyField(None if is_blank(key) else key, options, shape, is_index, second)


def label_of(value: Any) -> str | None:
    """A type may also be a list of names, or an object of flags."""
    if isinstance(value, list | dict):
        return ", ".join(str(name) for name in value if isinstance(value, list) or value[name]) or None
    return shown_text(value) or None


def _options_in_a_cell(cell: Any, name: str) -> Options:
    cell = _listed(cell)
    if isinstance(cell, list) and not any(isinstance(option, dict) for option in cell):
        return options_in_cells(cell)
    return options_in_one_field(cell, name)


def _listed(cell: Any) -> list[Any] | dict[str, Any]:
    """A list, also as JSON or Python writes it, or options with a mark between them."""
    if isinstance(cell, list | dict):
        return cell
    if (text := cell_text(cell).strip()).startswith(("[", "{")) and len(text) < LONGEST_LIST:
        with suppress(ValueError, RecursionError):
            return json.loads(text)
        # Python would join the texts of a NumPy array, which has no commas.
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if not _NO_COMMA.search(text) and isinstance(options := ast.literal_eval(text), list):
                return options
    elif mark := next((mark for mark in "\n|;" if mark in text), None):
        return [option for option in text.split(mark) if option.strip()]
    cause = "options in one cell must be a list such as ['x', 'y'], or have | or a line break between them"
    raise InputError(cause + ADVICE)


def subset_of(passage_id: Any, shape: Shape) -> str | None:
    """The hub's copy of RACE names each row's file."""
    race_file = _RACE_FILE.fullmatch(str(passage_id))
    return race_file[1] if race_file and shape.fields["id"] == "example_id" else None
