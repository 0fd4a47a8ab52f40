"""The one rule for options and keys, in every format.

A key has a meaning for each way of writing keys that fits it, among those that its format allows. Where its
meanings differ, the other keys of its set must settle which holds. Otherwise it is refused.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

from more_itertools import rstrip

from dcmn_plugin.data.entries import Note
from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.labels import without_label
from dcmn_plugin.data.passage import Question
from dcmn_plugin.data.records import letter, loose
from dcmn_plugin.data.tables.cells import cell_text

LETTER_OR_TEXT, COUNTS = ("letter", "text"), ("from_0", "from_1")
WHOLE_NUMBER = re.compile(r"(-?\d{1,9})(\.0+)?")
_LETTER_PREFIX = re.compile(r"^(option|choice|answer)[ _]+", re.IGNORECASE)
_LETTER_AND_TEXT = re.compile(r"\(?([a-z]) ?[.):\-\u2013]\s*(.+)", re.IGNORECASE | re.DOTALL)
_JOINED_LETTERS = re.compile(r"[A-H]{2,8}")
_BETWEEN_KEYS = re.compile(r"[,;/&+|]|\b(?:and|or)\b|(?<=\b\w) (?=\w\b)", re.IGNORECASE)
_TRUTH = {"true": 1, "t": 1, "yes": 1, "false": 0, "f": 0, "no": 0}


@dataclass(frozen=True)
class Key:
    """`written` says how the file gave it, in words."""

    index: int
    written: str


# A key, or why it is unusable, or that there is none.
Outcome = Key | InputError | None


@dataclass(frozen=True, eq=False)
class GivenKey:
    """A key as its file has it. `formats` are those that it may be in, and `reason` says why no others."""

    text: str
    question: Question
    labels: tuple[str, ...]
    formats: tuple[str, ...]
    reason: str = ""

    @classmethod
    def of(cls, value: Any, question: Question, formats: Iterable[str]) -> "GivenKey":
        text = str(value) if isinstance(value, list | dict) else cell_text(value).strip()
        return cls(text, question, question.labels, tuple(formats))

    @cached_property
    def meanings(self) -> dict[str, int]:
        """The option that it names in each format that fits it."""
        indices = ((name, ANSWER_FORMATS[name].index_of(self)) for name in self.formats)
        return {name: index for name, index in indices if index is not None}

    @property
    def is_absent(self) -> bool:
        """Test splits hide their keys behind -1."""
        return not self.text or (self.text in ("-1", "-1.0") and not self.meanings)

    def differs_in(self, formats: Iterable[str]) -> bool:
        return (
            len({self.question.options[self.meanings[name]] for name in formats if name in self.meanings}) > 1
        )

    def read_as(self, name: str) -> Outcome:
        if self.is_absent:
            return None
        return (
            Key(self.meanings[name], ANSWER_FORMATS[name].written) if name in self.meanings else _fault(self)
        )


def new_question(text: str, options: Iterable[str], **fields: Any) -> Question:
    """Empty options at the end are no options, even if they have a label: a template has room to spare."""
    question = Question(text, _filled(options), **fields)
    if (kept := _filled(question.options)) == question.options:
        return question
    return replace(question, options=kept, labels=question.labels[: len(kept)])


def _filled(options: Iterable[str]) -> tuple[str, ...]:
    return tuple(rstrip(options, lambda option: isinstance(option, str) and not option.strip()))


def refuse_gap(options: Sequence[str]) -> None:
    """For formats in which an empty option among others is likely to be a slip."""
    if "" in _filled(options):
        raise InputError(f"option {options.index('') + 1} is empty, but a later one is not")


def keyed(question: Question, key: Outcome | int) -> Question:
    if isinstance(key, InputError):
        return replace(question, key_fault=key.cause)
    if (index := key.index if isinstance(key, Key) else key) is None:
        return question
    if index >= len(question.options) or not question.options[index].strip():
        return replace(question, key_fault=f"the key is option {index + 1}, which is empty")
    # Not `replace`, which would check every text and look for labels again.
    vars(answered := copy(question)).update(answer=index)
    return answered


def declared_key(value: Any, question: Question, answer_format: str) -> Outcome:
    """For a file format that says how its keys are written."""
    return GivenKey.of(value, question, [answer_format]).read_as(answer_format)


def scored_key(scores: Sequence[float]) -> Outcome | int:
    """The one option that scores most. Where none scores, as in a survey, there is no key."""
    most = max(scores, default=0)
    best = [index for index, score in enumerate(scores) if 0 < score == most]
    if len(best) > 1:
        numbers = " and ".join(str(index + 1) for index in best)
        return InputError(f"options {numbers} are equally right, and there can be only one key")
    return best[0] if best else None


def _by_letter(key: GivenKey) -> int | None:
    """`B`, `(b)`, `Option B`, or `B) Copper` if that is the text of option B."""
    if (both := _LETTER_AND_TEXT.fullmatch(key.text)) and (index := _lettered(both[1], key)) is not None:
        return index if loose(key.question.options[index]).rstrip(".") == loose(both[2]).rstrip(".") else None
    return _lettered(_LETTER_PREFIX.sub("", key.text), key)


def _lettered(text: str, key: GivenKey) -> int | None:
    """The options' own labels come first."""
    bare = loose(text).strip("(). ")
    return key.labels.index(bare) if bare in key.labels else _letters(len(key.question.options)).get(bare)


@lru_cache(16)
def _letters(count: int) -> dict[str, int]:
    return {letter(index).lower(): index for index in range(count)}


def _by_text(key: GivenKey) -> int | None:
    """The key may still have the label that its option has lost."""
    options = key.question.options
    if not (matches := _with_text(key.text, options)) and (bare := without_label(key.text)) != key.text:
        matches = _with_text(bare, options)
        if both := _LETTER_AND_TEXT.fullmatch(key.text):  # `B) Copper`, where Copper is C, could mean either
            matches = [index for index in matches if index == _lettered(both[1], key)]
    return matches[0] if len({options[index].strip() for index in matches}) == 1 else None


def _with_text(text: str, options: Sequence[str]) -> list[int]:
    """The options with this text or, if there are none, with this text in another case or spacing."""
    if exact := [index for index, option in enumerate(options) if option.strip() == text]:
        return exact
    alike = loose(text)
    return [index for index, option in enumerate(options) if loose(option) == alike]


def _by_count(key: GivenKey, first: int) -> int | None:
    number = WHOLE_NUMBER.fullmatch(key.text)
    return (
        int(number[1]) - first if number and 0 <= int(number[1]) - first < len(key.question.options) else None
    )


def _by_truth(key: GivenKey) -> int | None:
    if len(key.question.options) != 2 or (truth := _by_count(key, 0)) is None:
        return None
    values = [_TRUTH.get(loose(option).rstrip(".")) for option in key.question.options]
    return values.index(truth) if set(values) == {0, 1} else None


@dataclass(frozen=True)
class AnswerFormat:
    """The words complete "is not the", "the key is" and "the answers could"."""

    noun: str
    written: str
    verb: str
    index_of: Callable[[GivenKey], int | None]


ANSWER_FORMATS = {
    "letter": AnswerFormat("letter", "a letter", "be letters", _by_letter),
    "from_0": AnswerFormat("number", "counting from 0", "count from 0", lambda key: _by_count(key, 0)),
    "from_1": AnswerFormat("number", "counting from 1", "count from 1", lambda key: _by_count(key, 1)),
    "text": AnswerFormat("text", "an option's text", "be the options' text", _by_text),
    "true_false": AnswerFormat(
        "number", "1 for True and 0 for False", "mean True by 1 and False by 0", _by_truth
    ),
}


def settled(keys: Sequence[GivenKey], doubts: list[Note]) -> dict[GivenKey, Outcome]:
    """Reads a set of keys, and adds to `doubts`. Raises `InputError` if most are numbers of two meanings."""
    outcomes = {key: key.read_as(key.formats[0]) for key in keys if not key.meanings}
    usable = [key for key in keys if key.meanings]
    if _shared_formats(usable):
        return outcomes | _agreed(usable, doubts)
    # A mixed set: its counts must still agree with each other, and each other key stands alone.
    counts = [key for key in usable if key.meanings.keys() & COUNTS]
    for group in [counts, *([key] for key in usable if not key.meanings.keys() & COUNTS)]:
        try:
            outcomes |= _agreed(group, doubts) if _shared_formats(group) else _by_majority(group)
        except InputError as error:
            if 2 * len(group) > len(usable):
                raise
            outcomes |= dict.fromkeys(group, error)
    return outcomes


def _shared_formats(keys: list[GivenKey]) -> list[str]:
    return [name for name in ANSWER_FORMATS if all(name in key.meanings for key in keys)]


def _agreed(keys: list[GivenKey], doubts: list[Note]) -> dict[GivenKey, Outcome]:
    formats = _shared_formats(keys)
    if "letter" in formats and all(key.labels for key in keys):
        formats = [name for name in formats if name not in COUNTS]  # a number follows its label
    if set(formats) <= set(LETTER_OR_TEXT):
        has_small_letters = any(key.text.islower() and "text" not in key.meanings for key in keys)
        return {key: _letter_or_text(key, formats, has_small_letters) for key in keys}
    for key in keys:
        if key.differs_in(formats):
            raise _ambiguous(key, formats)
    if formats == ["from_0"]:
        _check_zeros(keys, doubts)
    return {key: key.read_as(formats[0]) for key in keys}


def _letter_or_text(key: GivenKey, formats: list[str], has_small_letters: bool) -> Outcome:
    """For the options an, a and the, `A` is a letter. `a` is one only among other small letters."""
    if not key.differs_in(LETTER_OR_TEXT) or formats == ["text"]:
        return key.read_as(formats[0])
    if formats == ["letter"]:
        is_letter = has_small_letters or not key.text.islower()
    else:
        is_letter = key.text.isupper() and key.text != key.question.options[key.meanings["text"]].strip()
    return key.read_as("letter") if is_letter else _ambiguous(key, LETTER_OR_TEXT)


def _check_zeros(keys: list[GivenKey], doubts: list[Note]) -> None:
    """The zeros are all the evidence that a set counts from 0, and a slip of the hand also makes one."""
    zeros = [key.question.source for key in keys if key.meanings["from_0"] == 0]
    expected = sum(1 / len(key.question.options) for key in keys)
    if not zeros or expected < 2.5 or len(zeros) > expected / 2:
        return
    cause = (
        f"this key is 0, as only {len(zeros)} of {len(keys)} are: the answers could count from 0, "
        f"or from 1 with a mistake here; correct it, or {setting_advice('from_0 or from_1', 'from_0')}"
    )
    if len(zeros) <= max(1, expected / 5):
        raise InputError("\n".join([cause, *(f"{source}: so is this" for source in zeros[1:10])]), zeros[0])
    doubts.append(Note(f"{zeros[0]}: read as counting from 0, but {cause}"))


def _by_majority(keys: list[GivenKey]) -> dict[GivenKey, Outcome]:
    """Some keys can count only from 0, and others only from 1."""
    only = {name: [key for key in keys if key.meanings.keys() & COUNTS == {name}] for name in COUNTS}
    rare, usual = sorted(COUNTS, key=lambda name: len(only[name]))
    if len(only[usual]) < 3 * len(only[rare]):
        above, below = sorted(COUNTS, key=lambda name: keys.index(only[name][0]))
        first, second = only[above][0].question, only[below][0]
        cause = f"answer {second.text!r:.40} must {_verbs(below)}, but those above {_verbs(above)}"
        advice = setting_advice("from_0 or from_1", usual)
        raise InputError(f"{cause}, such as that at {first.source}; {advice}", second.question.source)
    stray = f"must {_verbs(rare)}, but the others {_verbs(usual)}"
    strays = {key: InputError(f"answer {key.text!r:.40} {stray}") for key in only[rare]}
    return {key: strays.get(key) or key.read_as(usual) for key in keys}


def setting_advice(choices: str, example: str) -> str:
    settings = f"{{type: 'auto', answer_format: '{example}'}}"
    return f'set the reader\'s answer_format to {choices}, as in --reader "{settings}"'


def _verbs(*formats: str) -> str:
    return " or ".join(ANSWER_FORMATS[name].verb for name in formats)


def _ambiguous(key: GivenKey, formats: Sequence[str]) -> InputError:
    named = {name: key.question.options[key.meanings[name]] for name in formats}
    choices = " or ".join(f"{name} ({key.text!r:.40} is then {text!r:.40})" for name, text in named.items())
    cause = f"the answers could {_verbs(*formats)}; {setting_advice(choices, formats[-1])}"
    return InputError(cause, key.question.source)


def _fault(key: GivenKey) -> InputError:
    count, answer = len(key.question.options), f"answer {key.text!r:.40}"
    if _names_several(key):
        return InputError(f"{answer} names several options")
    if "text" in key.formats and len(_with_text(key.text, key.question.options)) > 1:
        return InputError(f"{answer} matches several options; give its letter instead")
    reason, number = f" (as {key.reason})" * bool(key.reason), WHOLE_NUMBER.fullmatch(key.text)
    if number and len(key.formats) == 1 and key.formats[0] in COUNTS:
        first = COUNTS.index(key.formats[0])
        cause = (
            f"answer {number[1]} is out of range: options count from {first} to {first + count - 1}{reason}"
        )
        advice = f"; if these count from 1, {setting_advice('from_1', 'from_1')}"
        return InputError(cause + advice * (int(number[1]) == count))
    *others, last = dict.fromkeys(ANSWER_FORMATS[name].noun for name in key.formats)
    nouns = f"{', '.join(others)} or {last}" if others else last
    return InputError(f"{answer} is not the {nouns} of one of its {count} options{reason}")


def _names_several(key: GivenKey) -> bool:
    """Such as `A, C`, `AC`, `1 and 3` or `[0, 2]`."""
    whole = replace(key, formats=tuple(ANSWER_FORMATS))
    parts = set(key.text if _JOINED_LETTERS.fullmatch(key.text) else _BETWEEN_KEYS.split(key.text))
    named = [replace(whole, text=text).meanings for part in parts if (text := part.strip(" []'\""))]
    return not whole.meanings and len(named) > 1 and all(named)
