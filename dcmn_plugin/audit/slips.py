"""Slips of editing: what a question points to is not there, or another question tells its answer."""

import re
from collections.abc import Iterable
from functools import lru_cache

from dcmn_plugin.audit.findings import Case, option_named, quoted, rule
from dcmn_plugin.audit.wording import DENIAL, others_than, topic_stems
from dcmn_plugin.data import Question
from dcmn_plugin.data.found import counted
from dcmn_plugin.data.places import place_of
from dcmn_plugin.data.words import stems, words_of

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_PARAGRAPH = re.compile(
    rf"\bpara(?:graphs?|\.)? ?(?:\d+ ?(?:and|to|through|[-\u2013]) ?)?(\d{{1,2}}|{'|'.join(_NUMBERS)})\b"
    rf"|\b(?:(\d{{1,2}})(?:nd|rd|th)|({'|'.join(_ORDINALS)})) paragraph",
    re.IGNORECASE,
)
_WITHIN = r"[^\"\u201c\u201d]{2,60}"
_QUOTED_TERM = re.compile(
    rf"\b(?:word|phrase|expression|term)s?,? ?[\"\u201c\u2018']({_WITHIN}?)[\"\u201d\u2019'](?!\w)"
    rf"|[\"\u201c]({_WITHIN})[\"\u201d] ?\(?(?:as (?:it is )?used )?in (?:the )?(?:\w+ )?(?:para|line)",
    re.IGNORECASE,
)
_STANDS_FOR_ANY = stems(
    ["sb", "sth", "somebody", "someone", "something", "one", "one's", "oneself", "be", "a"]
)
# A test-taker sees about this many questions on either side.
NEIGHBOURS = 10


@rule(
    "warning",
    0.7,
    "No such paragraph",
    habit="a paragraph is named that the passage lacks. Restore the passages' breaks.",
)
def missing_paragraph(case: Case) -> str | None:
    """Every line may be a paragraph. A passage that prints the number may have them within a line."""
    text = case.passage.text
    for match in _PARAGRAPH.finditer(case.question.text if text else ""):
        name = match[match.lastindex or 0].lower()
        number = int(name) if name.isdigit() else (_ORDINALS + _NUMBERS).index(name) % 10 + 1
        count = sum(bool(line.strip()) for line in text.splitlines())
        if number > count and not re.search(rf"(^|\s)[(\[]?{number}[)\].]?\s+[\"\u201c]?[A-Z]", text):
            return (
                f"The question points to paragraph {number}, but the passage has only "
                f"{counted(count, 'paragraph')}. Correct the number, or restore the passage's breaks."
            )
    return None


@lru_cache(1)
def _letters_and_stems(passage: str) -> tuple[str, set[str]]:
    return "".join(filter(str.isalnum, passage.lower())), stems(re.findall(r"\w+", passage.lower()))


@rule("warning", 0.7, "Quoted word is missing")
def missing_quote(case: Case) -> str | None:
    for match in _QUOTED_TERM.finditer(case.question.text if case.passage.text else ""):
        term, (letters, own) = (
            match[match.lastindex or 0].strip(" ,.?"),
            _letters_and_stems(case.passage.text),
        )
        wanted = topic_stems(re.sub(r"[\W_]", " ", term)) - _STANDS_FOR_ANY
        if wanted - own and "".join(filter(str.isalnum, term.lower())) not in letters:
            return (
                f"The question quotes {quoted(term)}, which is not in the passage. Correct one or the other."
            )
    return None


@lru_cache(256)
def _telling_stems(text: str) -> set[str]:
    """Numbers are often the answer, though lists of stop words have them."""
    return topic_stems(text) | stems(set(words_of(text)) & set(_NUMBERS[1:]))


def _tells(other: Question, question: Question, key: int) -> bool:
    told, asked = _telling_stems(other.text), _telling_stems(question.text)
    if not asked or not (answer := _telling_stems(question.options[key]) - asked) or not answer <= told:
        return False
    # A key such as "Everyone can give help to others" lies mostly in words that are not compared.
    if 3 * len(answer) < len(question.options[key].split()) or DENIAL.search(question.text):
        return False
    distractors = (_telling_stems(question.options[at]) - asked for at in others_than(question, key))
    if any(words <= told if words <= answer else (words - answer) & told for words in distractors if words):
        return False
    return len(asked & told) >= max(2, 0.75 * len(asked))


def _neighbours(case: Case) -> Iterable[int]:
    asked = case.whole.asked
    near = range(max(0, case.place - NEIGHBOURS), min(len(asked), case.place + NEIGHBOURS + 1))
    return (at for at in near if at != case.place and asked[at][0].text == case.passage.text)


@rule("advice", 0.7, "Another question tells the answer")
def given_away(case: Case) -> str | None:
    question, key = case.question, case.question.answer
    if key is None or question.is_cloze:
        return None
    for passage, other in map(case.whole.asked.__getitem__, _neighbours(case)):
        if _tells(other, question, key):
            place = place_of(passage, other) or "another question"
            return (
                f"The key, {option_named(question, key)}, can be read off {place}: "
                f"{quoted(other.text[:200])} Reword that question."
            )
    return None
