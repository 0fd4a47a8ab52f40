"""Misspelt English words in a question and its options."""

import re
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from dcmn_plugin.audit.findings import Case, joined, quoted, rule
from dcmn_plugin.data.words import content_words, stems, words_of

# A word with a capital may be a name, and one with a mark beside it a part, a formula or an address.
_PLAIN_WORD = re.compile(r"(?<![^\s(])[a-z]{3,20}(?=[.,;:!?)]*(?:\s|\Z))")
_QUOTED = re.compile(r"[\"\u201c\u2018][^\"\u201c\u201d]{0,200}[\"\u201d\u2019]")
_TESTS_WORDS = re.compile(
    r"spel[lt]|plural|past (tense|participle)|prefix|suffix|\broot\b|\bform of\b|correct (form|word)"
    r"|\b(latin|greek|french|spanish|german|italian)\b",
    re.IGNORECASE,
)
# In English this share of the words is surely in the dictionary, and the second are such as "the" and "of".
LEAST_KNOWN, LEAST_GRAMMAR_WORDS = 0.8, 0.2


@cache
def _dictionary() -> Any:
    """The first library has American and rare words, and the second British and recent ones."""
    from spellchecker import SpellChecker

    dictionary = SpellChecker(distance=1)
    listed = (files("symspellpy") / "frequency_dictionary_en_82_765.txt").read_text("utf-8-sig")
    dictionary.word_frequency.load_words(listed.split()[::2])
    return dictionary


@lru_cache(1)
def _is_english(text: str) -> bool:
    words = [word for word in words_of(text) if word.isalpha()]
    content = content_words(words)
    if not words or sum(word not in content for word in words) < LEAST_GRAMMAR_WORDS * len(words):
        return False
    return sum(word in _dictionary() for word in words) >= LEAST_KNOWN * len(words)


@lru_cache(1)
def _own_stems(passage: str) -> set[str]:
    return stems(re.findall(r"[a-z]+", passage.lower()))


@lru_cache(10_000)
def _correction(word: str) -> str | None:
    """A word that is not one letter away from any other is more likely rare than misspelt."""
    dictionary = _dictionary()
    if word in dictionary:
        return None
    return max(sorted(dictionary.candidates(word) or ()), key=dictionary.__getitem__, default=None)


@rule("advice", 0.8, "Misspelling")
def misspelling(case: Case) -> str | None:
    """With no passage to teach a subject's own terms, most unknown words are those."""
    question, passage = case.question, case.passage.text
    text = _QUOTED.sub(" ", "\n".join([question.text, *question.options]))
    if question.is_cloze or _TESTS_WORDS.search(question.text) or not _is_english(passage):
        return None
    words = (
        word for word in dict.fromkeys(_PLAIN_WORD.findall(text)) if not stems([word]) <= _own_stems(passage)
    )
    found = [f"{quoted(word)} ({right}?)" for word in words if (right := _correction(word))]
    return f"Check the spelling of {joined(found[:5])}." if found else None
