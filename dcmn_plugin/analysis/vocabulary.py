"""The words that say what a text is about."""

import re

from dcmn_plugin.data.entities import PLACEHOLDER
from dcmn_plugin.data.words import content_words, stems, words_of

BLANK = re.compile(rf"_+|{PLACEHOLDER}", re.IGNORECASE)
# Words that ask about the text, and so are not to be found in it.
_ASKING = {"passage", "text", "article", "story", "paragraph", "author", "writer"}
_ASKING |= {"according", "following", "true"}
_POSSESSIVE = re.compile(r"['\u2019]s\b")


def topic_words(text: str) -> set[str]:
    return content_words(words_of(_POSSESSIVE.sub("", BLANK.sub(" ", text)).replace("\u2019", "'"))) - _ASKING


def topic_stems(text: str) -> set[str]:
    return stems(topic_words(text))
