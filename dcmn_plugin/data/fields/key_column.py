"""Gives drafts their keys, and says which field was the key and how it was read."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from dcmn_plugin.data.entries import Detail, Entry, Note, with_last_error
from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.fields.drafts import Draft, KeyField, without_codes
from dcmn_plugin.data.fields.keys import (
    ANSWER_FORMATS,
    LETTER_OR_TEXT,
    WHOLE_NUMBER,
    GivenKey,
    Key,
    Outcome,
    keyed,
    setting_advice,
    settled,
)
from dcmn_plugin.data.fields.shape import Settings, Shape
from dcmn_plugin.data.found import listed
from dcmn_plugin.data.passage import NO_PASSAGE, Question

FEWEST_KEYS_TO_DOUBT = 4

Waiting = list[tuple[Draft | Entry, list[Outcome | GivenKey]]]


def with_keys(drafts: Iterable[Draft | Entry], settings: Settings, one_by_one: bool) -> Iterator[Entry]:
    """Drafts are passed on at once until a key needs the rest of the set, which `one_by_one` does without."""
    waiting: Waiting = []
    # Of the keys already passed on, one of each kind is evidence enough for those that wait.
    examples: dict[tuple[object, ...], GivenKey] = {}
    indices: Counter[int] = Counter()
    first_index = ""
    for draft in without_codes(with_last_error(drafts), one_by_one):
        asked = (
            list(zip(draft.keys, draft.passage.questions, strict=True)) if isinstance(draft, Draft) else []
        )
        keys = [_key(field, question, settings.answer_format) for field, question in asked]
        for key, (_, question) in zip(keys, asked, strict=True):
            if isinstance(key, Key) and key.written == ANSWER_FORMATS["from_0"].written:
                indices[key.index] += 1
                first_index = first_index or question.source
        given = [key for key in keys if isinstance(key, GivenKey)]
        if not one_by_one and (waiting or any(map(_needs_its_set, given))):
            waiting.append((draft, keys))
        else:
            examples |= {(*key.meanings, key.text.islower()): key for key in given}
            yield from _passages([(draft, keys)], [], settings.keys_are_optional)
    yield from _passages(waiting, list(examples.values()), settings.keys_are_optional)
    if settings.answer_format is None and indices.total() >= FEWEST_KEYS_TO_DOUBT:
        yield from _doubts(indices, first_index)


def _key(field: KeyField, question: Question, answer_format: str | None) -> Outcome | GivenKey:
    """The key, if a setting, its field's name or the options say how it is written. Otherwise, as given."""
    value, labels, right, counts = field.value, field.options.labels, field.options.right, field.shape.counts
    if value is None and len(right) > 1:
        return InputError(f"{len(right)} options are marked as correct")
    if value is None or (isinstance(value, list | dict) and field.shape.key_may_be_other):
        return Key(right[0], "marked among the options") if right and value is None else None
    key = GivenKey.of(value, question, LETTER_OR_TEXT if field.is_index else ANSWER_FORMATS)
    if labels:
        key = replace(key, labels=tuple(map(str.casefold, labels[: len(question.options)])))
    if answer_format:
        return _only(key, answer_format, f"answer_format is {answer_format}")
    if field.second and key.differs_in(ANSWER_FORMATS):
        others = replace(key, text=field.second, formats=tuple(ANSWER_FORMATS)).meanings
        if len(agreed := {*key.meanings.values()} & {*others.values()}) == 1:
            return Key(agreed.pop(), f'as "{field.shape.second_keys[0]}" confirms')
    # ARC's `answerKey` is always a label. A plain `answer` may be an option's text instead.
    is_label = bool(labels) and isinstance(value, str) and key.text.casefold() in key.labels
    if is_label and ("text" not in key.meanings or (key.text in labels and not field.is_index)):
        return Key(key.labels.index(key.text.casefold()), "an option's label")
    if counts and WHOLE_NUMBER.fullmatch(key.text):
        return _only(key, counts, f'"{field.shape.fields["answer"]}" is read as {counts}')
    if field.is_index and type(value) in (int, float):
        return _only(key, "from_0")
    if field.is_index and key.text.isdigit() and not key.meanings:
        return replace(key, reason="a number in quotes is text; write an index without quotes")
    return None if key.is_absent else key


def _only(key: GivenKey, answer_format: str, reason: str = "") -> Outcome:
    return replace(key, formats=(answer_format,), reason=reason).read_as(answer_format)


def _needs_its_set(key: GivenKey) -> bool:
    return key.formats != LETTER_OR_TEXT or key.differs_in(LETTER_OR_TEXT)


def _passages(waiting: Waiting, examples: list[GivenKey], keys_are_optional: bool) -> Iterator[Entry]:
    notes: list[Note] = []
    outcomes: dict[GivenKey, Outcome] = {}

    def is_only_a_warning(outcome: Outcome, shape: Shape) -> bool:
        """Any field but `answer` may be a user's own, which has nothing to do with keys."""
        if not keys_are_optional or not isinstance(outcome, InputError):
            return False
        if is_own := (name := shape.fields.get("answer", "answer")).strip().lower() != "answer":
            notes.append(Note(f'"{name}" is not taken for the key: {outcome}'))
        return is_own

    given = [key for _, keys in waiting for key in keys if isinstance(key, GivenKey)]
    if given and isinstance(first := waiting[0][0], Draft):
        shape = first.keys[0].shape
        if shape.key_may_be_other and not any(len(key.text) == 1 or key.meanings for key in given):
            cause = f'"{shape.fields["answer"]}" names none of the options, and is not taken for the key'
            notes.append(Note(f"{given[0].question.source}: {cause}"))
        elif _is_an_index(shape, [*examples, *given]):
            outcomes = {key: key.read_as("from_0") for key in given}
            if all(key.meanings["from_0"] for key in [*examples, *given]):
                notes.append(_no_zero(given[0].question.source))
        else:
            try:
                outcomes = settled([*examples, *given], notes)
            except InputError as error:
                if not is_only_a_warning(error, shape):
                    yield error
    for draft, keys in waiting:
        if not isinstance(draft, Draft):
            yield draft
            continue
        found = (outcomes.get(key) if isinstance(key, GivenKey) else key for key in keys)
        kept = [None if is_only_a_warning(key, draft.keys[0].shape) else key for key in found]
        yield from notes
        notes.clear()
        yield from _details(draft, kept)
        yield replace(draft.passage, questions=tuple(map(keyed, draft.passage.questions, kept)))


def _is_an_index(shape: Shape, keys: list[GivenKey]) -> bool:
    """Such a name is evidence enough beside a list of options. Beside columns of them, it also takes a 0."""
    indices = {key.meanings.get("from_0") for key in keys}
    is_named_so = shape.fields.get("answer", "").lower().endswith(("index", "idx"))
    return is_named_so and None not in indices and (0 in indices or not shape.option_fields)


def _details(draft: Draft, keys: list[Outcome]) -> Iterator[Detail]:
    for field, key in zip(draft.keys, keys, strict=True):
        name = listed([field.shape.fields.get("answer", "")])
        if isinstance(key, Key):
            yield Detail(f'the key is "{name}", {key.written}' if name else f"the key is {key.written}")
        elif not name and key is None and field.value is None and (unused := _unused(field.shape)):
            yield Detail(f"no field is a key{unused}")
    if not draft.passage.text:
        yield Detail(f"no passage, and so no evidence{_unused(draft.shape)}")


def _unused(shape: Shape) -> str:
    names = [name for name in shape.unused if name != NO_PASSAGE]
    return f" (unused: {listed(names, 30)})" if names else ""


def _doubts(indices: Counter[int], source: str) -> Iterator[Note]:
    """`indices` are the keys that count from 0 because of their field's name."""
    if len(indices) == 1:
        yield Note(f"{source}: all {indices.total()} keys are {min(indices)}, so they may be placeholders")
    if 0 not in indices:
        yield _no_zero(source)


def _no_zero(source: str) -> Note:
    advice = setting_advice("from_1", "from_1")
    return Note(f"{source}: the keys count from 0, but none is 0; if they count from 1, {advice}")
