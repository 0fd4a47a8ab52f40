"""What a text is about, and which of a question's options say the same."""

import re
import unicodedata
from collections.abc import Sequence

from more_itertools import map_reduce

from dcmn_plugin.data import Question
from dcmn_plugin.data.entities import PLACEHOLDER
from dcmn_plugin.data.words import content_words, stems, words_of

BLANK = re.compile(rf"_+|{PLACEHOLDER}", re.IGNORECASE)
DENIAL = re.compile(r"\b(not|never|except|false|untrue|incorrect)\b|n['\u2019]t\b", re.IGNORECASE)
# Words that ask about the text, and so are not to be found in it.
_ASKING = {"passage", "text", "article", "story", "paragraph", "author", "writer"}
_ASKING |= {"according", "following", "true"}
_POSSESSIVE = re.compile(r"['\u2019]s\b")


def topic_words(text: str) -> set[str]:
    return content_words(words_of(_POSSESSIVE.sub("", BLANK.sub(" ", text)).replace("\u2019", "'"))) - _ASKING


def topic_stems(text: str) -> set[str]:
    return stems(topic_words(text))


def spaced(option: str) -> str:
    """Letter case and raised digits may be just what a question tests, so only spacing is ignored."""
    return " ".join(unicodedata.normalize("NFC", option).split())


def equal_options(options: Sequence[str]) -> list[list[int]]:
    """Each group of two or more indices whose options have the same text."""
    groups = map_reduce(range(len(options)), lambda index: spaced(options[index]))
    return [group for group in groups.values() if len(group) > 1]


def others_than(question: Question, index: int) -> list[int]:
    """The indices of the options with another text."""
    text = spaced(question.options[index])
    return [at for at, option in enumerate(question.options) if spaced(option) != text]


def pooled(question: Question, probabilities: Sequence[float]) -> list[float]:
    """Equal options split their probability, so each is given their sum."""
    totals = list(probabilities)
    for group in equal_options(question.options):
        for index in group:
            totals[index] = sum(probabilities[at] for at in group)
    return totals
