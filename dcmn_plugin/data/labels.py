"""Finds the labels that options bring with them, as in `A. tea`, `(a)tea`, `1) tea` and `• tea`."""

import re
import unicodedata
from collections.abc import Sequence
from string import ascii_lowercase

_NAME = r"[A-Za-z\uff21-\uff3a]|[1-9]\d?|[ivx]{2,4}|[IVX]{2,4}"
_LABEL = re.compile(
    rf"""\s*(?: [(\[\uff08]\s?(?P<bracketed>{_NAME})\s?[)\]\uff09](?:[.:](?=\s))?
              | (?P<circled>[\u2460-\u2473\u24b6-\u24e9])[.)]?
              | (?:(?i:option|choice)\s)?(?P<name>{_NAME})
                (?P<closer> \ ?(?:\.?\)|[\uff09\uff0e\u3001]) | \t
                          | (?<=\d)[.:](?!\S) | (?<=\d)\.(?=[^\W\d_])   # not 1.5 or 2:30
                          | (?<!\d)\ ?[.:\uff1a](?![A-Za-z]\.) | (?<!\d)\ [-\u2013\u2014]\  )  # not a.m.
         )\s*""",
    re.VERBOSE,
)
_BARE_LETTER = re.compile(r"\s*(?P<name>[A-H])(?P<closer> )\s*(?!(?:is|was|has|had|and|n?or|only)\b)(?=\S)")
_BULLET = re.compile(
    r"\s*(?:[\u2022\u00b7\u25a0-\u25ff\u2610\u2023\u2043\uf0b7]|[-*\u2013]\s(?![\s\d]))\s*(?=\S)"
)
_JOINING = re.compile(r"(?:and|n?or|only)\b|[,&+\u2192]|->", re.IGNORECASE)
_ONLY_NAMES = re.compile(rf"(?:\W|(?:and|n?or|only|{_NAME})\b|[\u2460-\u2473])*+")
_SPEAKER = re.compile(r"(?<!\w)[A-H] ?[:\uff1a]")
# The ACT letters every other question from F, and has no I.
_ORDERS = (ascii_lowercase, "fghjk", [*map(str, range(1, 100))], "i ii iii iv v vi vii viii ix x".split())  # noqa: SIM905


def without_labels(options: Sequence[str], question: str = "") -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The options' texts, and their labels in lower case. If they bring none, the second is empty.

    Labels are A, B, C or 1, 2, 3, each once. So `A. Jones`, `J. Smith` and `B. Patel` have none.
    """
    if len(options) > 1 and (found := _labelled(options, _LABEL) or _bare_letters(options, question)):
        return found
    if (
        all(bullets := list(map(_BULLET.match, options)))
        and len({each[0].strip() for each in bullets if each}) == 1
    ):
        return tuple(each.string[each.end() :] for each in bullets if each), ()
    return tuple(options), ()


def without_label(text: str) -> str:
    match = _LABEL.match(text) or _BULLET.match(text) or _BARE_LETTER.match(text)
    return text[match.end() :] if match and match.end() < len(text) else text


def _labelled(
    options: Sequence[str], pattern: re.Pattern[str]
) -> tuple[tuple[str, ...], tuple[str, ...]] | None:
    matches = list(map(pattern.match, options))
    present = list(filter(None, matches))
    if len(present) < len(options) - (len(options) > 3):  # among four or more, one may have been forgotten
        return None
    names = [match and _name(match) for match in matches]
    texts = tuple(
        option[match.end() :] if match else option for option, match in zip(options, matches, strict=True)
    )
    if len({*texts}) == 1 or all(map(_is_part_of_text, present)):
        return None
    for order in (tuple(each[: len(options)]) for each in _ORDERS if len(each) >= len(options)):
        if all(name in (None, own) for name, own in zip(names, order, strict=True)):
            return texts, order
        if pattern is _LABEL and set(names) == set(order):
            return texts, tuple(map(str, names))
    return None


def _bare_letters(options: Sequence[str], question: str) -> tuple[tuple[str, ...], tuple[str, ...]] | None:
    """`A tea`, `B milk` and `C juice`, unless the question has things of those names."""
    found = (
        _labelled(options, _BARE_LETTER)
        if len(options) > 2 and all(map(_BARE_LETTER.match, options))
        else None
    )
    return None if found is None or re.search(r"\b[B-H]\b", " ".join([question, *found[0]])) else found


def _name(match: re.Match[str]) -> str:
    parts = match.groupdict()
    return unicodedata.normalize("NFKC", parts["name"] or parts["bracketed"] or parts["circled"]).lower()


def _is_part_of_text(match: re.Match[str]) -> bool:
    """It may name the first of two speakers, or the first of several things: `(1) and (3)`, `b. a. c`."""
    rest = match.string[match.end() :]
    if _SPEAKER.match(match[0].strip()) and _SPEAKER.search(rest):
        return True
    following = _LABEL.match(rest)
    is_alike = following is not None and _style(following) == _style(match)
    return not rest or (bool(is_alike or _JOINING.match(rest)) and _ONLY_NAMES.fullmatch(rest) is not None)


def _style(match: re.Match[str]) -> str:
    return "".join(map(unicodedata.category, match[0].strip()))
