"""What a reader meets in a file. A bad row is a value here, so that reading can go on past it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any, TypeVar

from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.passage import Passage, Question
from dcmn_plugin.data.places import title_of

MOST_FAULTS = 20

Value = TypeVar("Value")


@dataclass(frozen=True)
class Note:
    """What a reader has to tell the user, such as what it found or left out."""

    text: str
    is_warning: bool = True


@dataclass(frozen=True)
class Detail:
    """A phrase for the one note that says what was found."""

    text: str


@dataclass(frozen=True)
class Skipped:
    """A question of a kind that no model here answers, such as an essay."""

    kind: str
    source: str


Entry = Passage | InputError | Note | Detail | Skipped


def attempted(read: Callable[..., Value], *arguments: Any) -> Value | InputError:
    try:
        return read(*arguments)
    except InputError as error:
        return error


def with_last_error(values: Iterable[Value]) -> Iterator[Value | InputError]:
    """The values and then, if an error ends them, that error."""
    try:
        yield from values
    except InputError as error:
        yield error


def faults_of(entry: Entry, keep_bad_keys: bool = False) -> list[InputError]:
    if isinstance(entry, InputError):
        return [entry]
    if keep_bad_keys or not isinstance(entry, Passage) or not any(q.key_fault for q in entry.questions):
        return []
    sharing = Counter(question.source for question in entry.questions)
    faults = []
    for place, each in enumerate(entry.questions, 1):
        name = (
            f"{title_of(each.number)}: "
            if each.number
            else f"question {place}: " * (sharing[each.source] > 1)
        )
        faults += [InputError(f"{name}{each.key_fault}", each.source)] if each.key_fault else []
    return faults


def sound_passages(entries: Iterable[Entry], keep_bad_keys: bool, read_on: bool = True) -> Iterator[Passage]:
    """The passages before the first fault. Then one error names it and, with `read_on`, the later ones."""
    remaining = with_last_error(entries)
    for entry in remaining:
        if faults := faults_of(entry, keep_bad_keys):
            later = (fault for each in remaining for fault in faults_of(each, keep_bad_keys))
            raise _joined(list(islice(chain(faults, later if read_on else ()), MOST_FAULTS + 1)))
        if isinstance(entry, Passage):
            yield _with_sources(entry)


def _joined(faults: list[InputError]) -> InputError:
    lines = [faults[0].cause, *map(str, faults[1:MOST_FAULTS])]
    if len(faults) > MOST_FAULTS:
        lines.append(f"and more: only the first {MOST_FAULTS} faults are listed")
    return InputError("\n".join(lines), faults[0].source)


def _with_sources(passage: Passage) -> Passage:
    if not passage.source or all(question.source for question in passage.questions):
        return passage
    questions = tuple(replace(each, source=each.source or passage.source) for each in passage.questions)
    return replace(passage, questions=questions)


@dataclass(frozen=True)
class Text:
    """With an empty `text`, the passage ends and no other begins."""

    text: str
    source: str


_THE_TEXT = r"the (?:same )?(?:text|passage|article|story|extract|poem)"
_POINTS_BACK = re.compile(
    rf"\b(?:{_THE_TEXT} (?:again|above)|(?:according to|based on|reread) {_THE_TEXT})\b", re.I
)
_LONGEST_POINTER = 250  # characters

# Quizzes and exams are runs of these. A text is the passage of the questions after it.
Item = Text | Question | InputError | Note | Detail | Skipped


def grouped(items: Iterable[Item]) -> Iterator[Entry]:
    """Texts with no question between them are one passage."""
    texts: list[Text] = []
    questions: list[Question] = []
    was_asked = False
    for item in items:
        if texts and was_asked and isinstance(item, Text) and _points_back(item.text):
            yield Detail("an instruction that points back to a passage is left out")
            continue
        if questions and isinstance(item, Text | InputError):
            yield attempted(_passage, texts, questions)
            questions = []
        if isinstance(item, Text):
            if was_asked:
                texts, was_asked = [], False
            texts += [item] * bool(item.text.strip())
        elif isinstance(item, Question) and texts:
            questions.append(item)
        elif isinstance(item, Question):
            yield Detail("no passage, and so no evidence, for questions with no text before them")
            yield Passage("", (item,), source=item.source)
        else:
            yield item
        was_asked |= isinstance(item, Question | Skipped | InputError)
    if questions:
        yield attempted(_passage, texts, questions)


def _points_back(text: str) -> bool:
    return len(text) <= _LONGEST_POINTER and bool(_POINTS_BACK.search(text))


def _passage(texts: list[Text], questions: list[Question]) -> Passage:
    with located(source := texts[0].source):
        return Passage("\n".join(each.text.strip() for each in texts), tuple(questions), source=source)
