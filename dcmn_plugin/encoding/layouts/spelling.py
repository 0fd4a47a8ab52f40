"""Rewrites characters that a tokenizer lacks, where other characters can say the same."""

import re
import unicodedata
from collections.abc import Callable

from anyascii import anyascii

# Unicode's names for these are not how a person reads them out.
_READ_AS = {
    "\N{MULTIPLICATION SIGN}": "times",
    "\N{DIVISION SIGN}": "divided by",
    "<": "less than",
    "^": "to the power",
}
_RAISED = "\u2070\u00b9\u00b2\u00b3\u2074-\u207b\u207f"
_FRACTIONS = "\u00bc-\u00be\u2150-\u215e"
_GREEK = "\u0370-\u03ff\u1f00-\u1fff"
# A power, a fraction, a Greek word, or any other character that a tokenizer might lack.
_SUSPECT = re.compile(
    rf"(?P<power>(?<=[\w)])[{_RAISED}]+)|(?P<fraction>[{_FRACTIONS}])|[{_GREEK}]{{3,}}|[^\sa-zA-Z0-9]"
)


class Speller:
    """`is_known` says whether the tokenizer reads a text without its unknown token.

    One that `flattens` knows raised digits and fractions, but would read ten squared as 102.
    """

    def __init__(self, is_known: Callable[[str], bool], flattens: bool) -> None:
        self._is_known = is_known
        self._spellings: dict[str, str] = {}
        self._flattens = flattens

    def __call__(self, text: str) -> str:
        return _SUSPECT.sub(self._respell, text)

    def _respell(self, match: re.Match[str]) -> str:
        text = match[0]
        if match.lastgroup and (self._flattens or not self._is_known(text)):
            return f" to the power {anyascii(text)}" if match["power"] else f" {anyascii(text)}"
        if len(text) == 1 and text not in self._spellings:
            known = (each for each in [text, _other_spelling(text)] if each and self._is_known(each))
            self._spellings[text] = next(known, text)
        return self._spellings.get(text, text)


def _other_spelling(character: str) -> str:
    """Empty for other scripts: Chinese in Latin letters means nothing to a model that reads English."""
    name, kind = unicodedata.name(character, ""), unicodedata.category(character)
    if name.startswith("GREEK") and "LETTER" in name:
        letter = name.partition("LETTER ")[2].lower()
        return f" {letter.capitalize() if character.isupper() else letter} "
    if character in _READ_AS:
        return f" {_READ_AS[character]} "
    if kind in ("Sm", "Sc", "So") and not character.isascii():
        return f" {name.lower().removesuffix(' sign')} "
    if name.startswith("LATIN") or kind[0] in "PN":
        return anyascii(character)
    return ""
