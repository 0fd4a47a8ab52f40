"""The values that every reader yields, and the checks that hold for every format."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

from dcmn_plugin.data.entities import ENTITY, has_placeholder
from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.labels import without_labels
from dcmn_plugin.data.sentences import Span, split_sentences

MAX_WORDS = 200_000
# For text without spaces.
MAX_CHARACTERS = 4_000_000
MAX_OPTIONS = 200
MAX_ENTITIES = 10_000
# The field of an input line that says that its passage is not missing by mistake.
NO_PASSAGE = "no_passage"

# Lines often repeat a passage.
_recent_sentences = lru_cache(16)(split_sentences)


@dataclass(frozen=True)
class Question:
    """`answer` is the 0-based index of the key. `type` names a group that gets its own accuracy.

    `category` is a user's own label for the audit. `key_fault` says why the key that was given is unusable.
    `source` is the question's own `FILE:LINE`. So that the audit can hand them back, `record` has the names
    and values of the table's row that it came from, and `unused` those of a row or object that went unread.

    `number` is the test's own number or label for the question, if it has one.
    Options lose the labels that they bring, as `A. tea` does. `labels` then has those, in lower case.
    """

    text: str
    options: tuple[str, ...]
    answer: int | None = None
    type: str | None = None
    category: str | None = None
    key_fault: str | None = None
    source: str = field(default="", compare=False)
    record: tuple[tuple[str, Any], ...] = field(default=(), compare=False, repr=False)
    unused: Iterable[tuple[str, Any]] = field(default=(), compare=False, repr=False)
    labels: tuple[str, ...] = field(default=(), compare=False, repr=False)
    number: str | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        _check_text(self.text, "the question")
        for number, option in enumerate(self.options, 1):
            _check_text(option, f"option {number}")
        if len(self.labels) != len(self.options):
            options, labels = without_labels(self.options, self.text)
            vars(self).update(options=options, labels=labels)
        if len(self.options) < 2 and not self.is_cloze:  # a passage may have just one entity
            raise InputError(f"a question needs at least 2 options, not {len(self.options)}")
        most = MAX_ENTITIES if len(self.options) > MAX_OPTIONS and self.is_cloze else MAX_OPTIONS
        if len(self.options) > most:
            raise InputError(f"a question has {len(self.options):,} options, and the limit is {most:,}")
        if self.answer is not None and not 0 <= self.answer < len(self.options):
            last = len(self.options) - 1
            raise InputError(f"answer {self.answer} is out of range: options count from 0 to {last}")
        _check_text(self.type or "", "the type")
        _check_text(self.category or "", "the category")

    @property
    def is_cloze(self) -> bool:
        return bool(self.options) and has_placeholder(self.text) and all(map(ENTITY.fullmatch, self.options))


@dataclass(frozen=True)
class Passage:
    """`subset` names a group that gets its own accuracy. `source` is the `FILE:LINE` that errors give.

    Questions that have no passage stand under one whose `text` is empty.
    `entity_names` has the real names behind a cloze passage's `@entityN` markers, where they are known.
    """

    text: str
    questions: tuple[Question, ...]
    id: str | int | None = None
    subset: str | None = None
    source: str = field(default="", compare=False)
    entity_names: dict[str, str] = field(default_factory=dict, compare=False)

    def __post_init__(self) -> None:
        _check_text(self.text, "the passage")
        for marker, name in self.entity_names.items():
            _check_text(name, f"the name of {marker}")

    @cached_property
    def sentences(self) -> list[Span]:
        return list(_recent_sentences(self.text))

    def excerpt(self, sentences: Iterable[int], question: Question) -> "Passage":
        """These sentences in passage order, with one question. Numbers that name no sentence are skipped."""
        spans = [self.sentences[number] for number in sorted(sentences) if 0 <= number < len(self.sentences)]
        return replace(
            self, text=" ".join(self.text[start:end] for start, end in spans), questions=(question,)
        )

    def to_json(self) -> dict[str, Any]:
        """The passage as a line for the `multiple_choice` reader."""
        questions = [
            {"question": q.text, "options": list(q.options), "answer": q.answer, "type": q.type}
            | ({"category": q.category} if q.category else {})
            | ({"number": q.number} if q.number else {})
            for q in self.questions
        ]
        names = {"entities": self.entity_names} if self.entity_names else {}
        text: dict[str, Any] = {"passage": self.text} if self.text else {NO_PASSAGE: True}
        return {"id": self.id, **text, "questions": questions, **names}


def _check_text(value: object, name: str) -> None:
    if not isinstance(value, str):
        raise InputError(f"{name} must be text in quotes, not {value!r:.40}")
    if len(value) > MAX_CHARACTERS:
        raise InputError(f"{name} has {len(value):,} characters, and the limit is {MAX_CHARACTERS:,}")
    if len(value) > MAX_WORDS and (words := len(value.split())) > MAX_WORDS:
        raise InputError(f"{name} has {words:,} words, and the limit is {MAX_WORDS:,}")
    try:
        value.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"{name} holds half a Unicode character at offset {error.start}") from None
