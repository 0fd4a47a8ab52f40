"""A JSON object or a Python dict as a draft. It has one question, or a list of `questions`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from more_itertools import spy

from dcmn_plugin.data.entities import has_placeholder
from dcmn_plugin.data.entries import Entry, attempted, with_last_error
from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.fields.doubts import with_doubts
from dcmn_plugin.data.fields.drafts import Draft, KeyField, is_code, label_of, question_of, subset_of
from dcmn_plugin.data.fields.key_column import with_keys
from dcmn_plugin.data.fields.nesting import first_objects, passage_text, unnested
from dcmn_plugin.data.fields.shape import ADVICE, Mapped, Settings, Shape, shaped
from dcmn_plugin.data.passage import NO_PASSAGE, Passage, Question
from dcmn_plugin.data.records import JsonValue, Record, as_list
from dcmn_plugin.data.tables.cells import is_blank

RECORDS_AHEAD = 100

Fields = tuple[tuple[str, Any], ...]


@dataclass(frozen=True)
class _Unread:
    """A line's questions share its fields, of which a copy for each would be quadratic."""

    around: Fields
    own: Fields

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        return iter(self.around + self.own)


def object_entries(
    records: Iterable[JsonValue | Entry], settings: Settings, one_by_one: bool
) -> Iterator[Entry]:
    """With `one_by_one`, no record is asked for until the one before it has been passed on."""
    drafts = _drafts(_lines(records, settings.mapped), settings.mapped, 0 if one_by_one else RECORDS_AHEAD)
    return with_doubts(with_keys(drafts, settings, one_by_one), settings)


def _lines(records: Iterable[JsonValue | Entry], mapped: Mapped) -> Iterator[JsonValue | Entry]:
    for record in records:
        if isinstance(record, JsonValue):
            try:
                with located(record.source):
                    yield from unnested(record, mapped)
            except InputError as error:
                yield error
        else:
            yield record


def _drafts(records: Iterable[JsonValue | Entry], mapped: Mapped, look_ahead: int) -> Iterator[Draft | Entry]:
    """Among records that have a passage, one without it is a mistake."""
    start, records = spy(with_last_error(records), look_ahead)
    first_drafts = (
        attempted(object_draft, each, mapped, False) for each in start if isinstance(each, JsonValue)
    )
    has_passages = any(map(_has_passage, first_drafts))
    for record in records:
        draft = (
            attempted(object_draft, record, mapped, has_passages) if isinstance(record, JsonValue) else record
        )
        has_passages |= _has_passage(draft)
        yield draft


def first_shapes(records: Iterable[JsonValue | Entry]) -> list[Shape]:
    """Those of the first record's `first_objects`."""
    values = (each.value for each in records if isinstance(each, JsonValue) and isinstance(each.value, dict))
    outer, *inner = first_objects(next(values, {}))
    return [shaped(outer, ())[1], *(shaped(each, (), nested=True)[1] for each in inner)]


def _has_passage(draft: Draft | Entry) -> bool:
    return isinstance(draft, Draft) and bool(draft.passage.text)


def object_draft(record: JsonValue, mapped: Mapped, needs_passage: bool) -> Draft:
    with located(record.source):
        values, shape = shaped(record.value, mapped)
        text = _passage_text(values, shape, needs_passage and not values.get(NO_PASSAGE))
        with located('"entities"'):
            names = Record(Record(record.value).get("entities") or {}).fields
        passage_id = values.get(shape.fields.get("id", ""))
        passage = Passage(text, (), passage_id, subset_of(passage_id, shape), record.source, names)
        if "questions" in shape.fields:
            asked = _listed_questions(record, values, shape, text, mapped)
        else:
            asked = [_record_question(values, shape, text, record.source)]
        questions, keys = zip(*asked, strict=True)
        is_a_tables_row = bool(shape.option_fields)
        return Draft(replace(passage, questions=questions), keys, shape, is_a_tables_row and is_code(text))


def _missing(name: str, shape: Shape) -> InputError:
    return InputError(
        f'"{name}" is missing or null; the keys are: {", ".join(shape.names) or "none"}{ADVICE}'
    )


def _passage_text(values: dict[str, Any], shape: Shape, required: bool) -> Any:
    if "passage" not in shape.fields:
        if required or ("passage" in shape.lacking and not values.get(NO_PASSAGE)):
            raise _missing(shape.lacking.get("passage", "passage"), shape)
        return ""
    text = values[shape.fields["passage"]]
    if isinstance(text, list | dict):
        text = passage_text(text) or text
    if is_blank(text):
        raise InputError(
            "the passage is empty; to do without passages, set the reader's columns to {passage: null}"
        )
    return text


def _listed_questions(
    record: JsonValue, values: dict[str, Any], shape: Shape, passage: str, mapped: Mapped
) -> list[tuple[Question, KeyField]]:
    for role in ("question", "options", "answer"):
        if shape.fields.get(role, "").strip().lower() == role:
            raise InputError(f'"{role}" belongs inside "questions" when a line has that list')
    entries = as_list(values[shape.fields["questions"]], '"questions"')
    if not entries:
        raise InputError('"questions" is empty')
    line_type = label_of(values.get(shape.fields.get("type", "")))
    own_columns = tuple(each for each in mapped if each[0] not in ("passage", "id"))
    around = _unread(values, shape)
    asked = []
    for number, (entry, source) in enumerate(zip(entries, record.sources(len(entries)), strict=True), 1):
        # Those that were found under a wrapper may be a few of a longer list.
        is_placed = record.question_sources and not record.text
        with located(f"the question at {source}" if is_placed else f"question {number}"):
            nested = shaped(entry, own_columns, nested=True)
            question, key = _record_question(*nested, passage, source, around)
            asked.append((replace(question, type=question.type or line_type) if line_type else question, key))
    return asked


def _record_question(
    values: dict[str, Any], shape: Shape, passage: str, source: str, around: Fields = ()
) -> tuple[Question, KeyField]:
    """`around` has the other fields of a line that lists its questions."""
    is_cloze = has_placeholder(values.get(shape.fields.get("question", ""))) and not shape.option_fields
    if not shape.has_options and not is_cloze:
        raise _missing(shape.lacking.get("options", "options"), shape)
    if shape.missing:
        raise _missing(shape.missing[0], shape)
    question, key = question_of(values, shape, passage, source)
    return replace(question, unused=_Unread(around, _unread(values, shape))), key


def _unread(values: dict[str, Any], shape: Shape) -> Fields:
    return tuple((name, values[name]) for name in shape.unused if name not in (NO_PASSAGE, "entities"))
