"""Words as the cloze models, the evidence and the audit compare them."""

import re
from collections.abc import Iterable
from functools import lru_cache

from Stemmer import Stemmer

from dcmn_plugin.data.entities import ENTITY, PLACEHOLDER

# Keeps the cloze corpora's words, which spaces divide, and also divides ordinary text.
_WORD = re.compile(rf"{ENTITY.pattern}|{PLACEHOLDER}|n't|'?\w+(?:[-.,']\w+)*|--|\S")


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def content_words(words: Iterable[str]) -> set[str]:
    from spacy.lang.en.stop_words import STOP_WORDS  # slow to import

    return set(filter(_has_letters, words)) - STOP_WORDS - {PLACEHOLDER}


def stems(words: Iterable[str]) -> set[str]:
    return set(map(_stem, filter(_has_letters, words)))


def _has_letters(word: str) -> bool:
    return any(map(str.isalnum, word))


@lru_cache(50_000)
def _stem(word: str) -> str:
    return Stemmer("english").stemWord(word)  # a stemmer cannot be shared among threads
