"""A Word document's paragraphs as text, with the numbers and letters that Word adds to lists by itself."""

import io
from collections.abc import Iterator
from string import ascii_uppercase
from typing import Any

from lxml import etree

from dcmn_plugin.data.compressed import opened_zip
from dcmn_plugin.data.markup import PICTURE, tag_of

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-", "blip": PICTURE}
# Settings, deleted or moved text, and a text box's paragraphs.
_NOT_SHOWN_HERE = ("pPr", "rPr", "del", "moveFrom", "p")


def word_paragraphs(content: bytes, path: str) -> list[str]:
    """In reading order, with those in tables and text boxes."""
    import docx  # slow to import, and few commands need it

    with opened_zip(content, path, ".docx document"):
        document = docx.Document(io.BytesIO(content))
        lists = _Lists(document)
        etree.strip_elements(document.element.body, "{*}Fallback")  # a second copy, for old versions of Word
        paragraphs = document.element.body.iter(f"{_W}p")
        return [lists.label(each) + "".join(_pieces(each)) if len(each) else "" for each in paragraphs]


def _pieces(element: Any) -> Iterator[str]:
    for child in element.iterchildren("{*}*"):
        if tag_of(child) == "t":
            is_raised = _value(element, "rPr/vertAlign") == "superscript" and (child.text or "").isdigit()
            yield "^" * is_raised + (child.text or "")
        elif tag_of(child) not in _NOT_SHOWN_HERE:
            yield _CHARACTERS.get(tag_of(child), "")
            yield from _pieces(child)


def _value(element: Any, path: str) -> str | None:
    found = None if element is None else element.find("/".join(_W + tag for tag in path.split("/")))
    return None if found is None else found.get(f"{_W}val")


def _by(attribute: str, parents: list[Any], tag: str) -> dict[str | None, Any]:
    return {each.get(_W + attribute): each for parent in parents for each in parent.iterchildren(_W + tag)}


class _Lists:
    """Counts a document's list items as Word does."""

    def __init__(self, document: Any) -> None:
        parts = (
            each.target_part for each in document.part.rels.values() if each.reltype.endswith("/numbering")
        )
        numbering = [part.element for part in parts]
        self._styles = _by("styleId", [document.styles.element], "style")
        self._lists = _by("numId", numbering, "num")
        self._designs = _by("abstractNumId", numbering, "abstractNum")
        self._counts: dict[str | None, dict[int, int]] = {}
        self._begun: set[tuple[str | None, str]] = set()

    def label(self, paragraph: Any) -> str:
        """Such as `3. ` or `B. `. A bullet or a Roman numeral gives nothing."""
        list_id, level = self._setting(paragraph, "numId"), self._setting(paragraph, "ilvl") or "0"
        if list_id not in self._lists:
            return ""
        design = _value(self._lists[list_id], "abstractNumId")
        change = _by("ilvl", [self._lists[list_id]], "lvlOverride").get(level)
        looks = [each for each in (self._designs.get(design), change) if each is not None]
        look = _by("ilvl", looks, "lvl").get(level)
        kind, restart = _value(look, "numFmt") or "", _value(change, "startOverride")

        # Lists of one design count on from each other, but new options always begin at A.
        counts = {at: count for at, count in self._counts.get(design, {}).items() if at <= int(level)}
        if (list_id, level) not in self._begun and (restart or kind.endswith("Letter")):
            counts.pop(int(level), None)
        self._begun.add((list_id, level))
        count = counts.get(int(level), int(restart or _value(look, "start") or 1) - 1) + 1
        self._counts[design] = counts | {int(level): count}
        if kind.endswith("Letter"):
            letter = ascii_uppercase[(count - 1) % 26]
            return f"{letter if kind == 'upperLetter' else letter.lower()}. "
        return f"{count}. " if kind.startswith("decimal") else ""

    def _setting(self, paragraph: Any, name: str) -> str | None:
        """The paragraph's own, or that of its style or of a style that this is based on."""
        holders = [paragraph]
        style = self._styles.get(_value(paragraph, "pPr/pStyle"))
        while style is not None and style not in holders:
            holders.append(style)
            style = self._styles.get(_value(style, "basedOn"))
        return next(filter(None, (_value(holder, f"pPr/numPr/{name}") for holder in holders)), None)
