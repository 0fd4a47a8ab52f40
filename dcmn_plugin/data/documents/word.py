"""A Word document as Word shows it with its changes accepted, and with the numbers that it adds to lists."""

import io
import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from lxml import etree

from dcmn_plugin.data.compressed import opened_zip
from dcmn_plugin.data.documents.blocks import (
    BOLD,
    BULLET,
    COLOURED,
    HEADING,
    HIGHLIGHTED,
    ITALIC,
    PICTURE,
    UNDERLINED,
    Block,
    Run,
    blocks_of,
    is_colour,
    numeral,
)
from dcmn_plugin.data.documents.formulas import formula, lowered, raised
from dcmn_plugin.data.markup import tag_of

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_CHARACTERS = {
    "tab": "\t",
    "br": "\n",
    "cr": "\n",
    "noBreakHyphen": "-",
    "blip": PICTURE,
    "imagedata": PICTURE,
}
# Settings, deleted or moved text, and a text box's paragraphs.
_NOT_SHOWN_HERE = ("pPr", "rPr", "del", "moveFrom", "p")
_OFF = (None, "0", "false", "off", "none")
_SCRIPTS = {"superscript": raised, "subscript": lowered}
_LIST_KINDS = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
# The Symbol font's Greek letters and common signs, by the code of the first in each row.
_SYMBOL_ROWS = {
    0x20: " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",  # noqa: RUF001
    0xA2: "′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…",  # noqa: RUF001
    0xC4: "⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓",  # noqa: RUF001
}
_SYMBOL_FONT = {code: sign for first, row in _SYMBOL_ROWS.items() for code, sign in enumerate(row, first)}
_TICKS = ("f0fc", "f0fe")  # in Wingdings


def word_blocks(content: bytes, path: str) -> list[Block]:
    """In reading order, with those in tables and text boxes. A place counts paragraphs."""
    import docx  # slow to import, and few commands need it

    with opened_zip(content, path, ".docx document"):
        document = docx.Document(io.BytesIO(content))
        etree.strip_elements(document.element.body, "{*}Fallback")  # a second copy, for old versions of Word
        return list(blocks_of(_document_runs(document)))


def _document_runs(document: Any) -> Iterator[Run]:
    styles = _Styles(document)
    lists = _Lists(document, styles)
    goes_on = False
    for place, paragraph in enumerate(document.element.body.iter(f"{_W}p"), 1):
        look = HEADING * (styles.of_paragraph(paragraph, "outlineLvl") not in (None, "9"))
        runs = list(_paragraph_runs(paragraph, styles))
        # Without its mark, a paragraph joins the next.
        is_joined = any(
            _value(paragraph, f"pPr/rPr/{name}") not in _OFF for name in ("del", "moveFrom", "vanish")
        )
        if not goes_on and (runs or not is_joined):
            yield Run(lists.label(paragraph), look, place)
        yield from (Run(text, own | look, place) for text, own in runs)
        goes_on = is_joined and (goes_on or bool(runs))
        if not is_joined:
            yield Run("\t" if _shares_its_row(paragraph) else "\n", 0, place)


def _shares_its_row(paragraph: Any) -> bool:
    """Cells of one paragraph each make one line."""
    cell = paragraph.getparent()
    if cell.tag != f"{_W}tc" or paragraph.getnext() is not None:
        return False
    above = paragraph.getprevious()
    return (above is None or above.tag == f"{_W}tcPr") and cell.getnext() is not None


def _paragraph_runs(paragraph: Any, styles: "_Styles") -> Iterator[tuple[str, int]]:
    """Word may divide one superscript among several runs."""
    for (look, script), pieces in groupby(_pieces(paragraph, styles), lambda piece: piece[1:]):
        yield _SCRIPTS.get(script or "", str)("".join(text for text, *_ in pieces)), look


def _pieces(element: Any, styles: "_Styles") -> Iterator[tuple[str, int, str | None]]:
    for child in element.iterchildren("{*}*"):
        if tag_of(child) == "oMath":
            yield formula(child), 0, None
        elif tag_of(child) == "r":
            if (text := "".join(_characters(child))) and styles.of_run(child, "vanish") in _OFF:
                yield text, _look(child, styles), styles.of_run(child, "vertAlign")
        elif tag_of(child) not in _NOT_SHOWN_HERE:
            yield from _pieces(child, styles)


def _characters(element: Any) -> Iterator[str]:
    for child in element.iterchildren("{*}*"):
        if tag_of(child) == "t":
            yield child.text or ""
        elif tag_of(child) == "sym":
            yield _symbol(child.get(f"{_W}font", ""), child.get(f"{_W}char", "").lower())
        elif tag_of(child) not in _NOT_SHOWN_HERE:
            yield _CHARACTERS.get(tag_of(child), "")
            yield from _characters(child)


def _symbol(font: str, code: str) -> str:
    if font == "Symbol":
        return _SYMBOL_FONT.get(int(code, 16) % 256, PICTURE)
    return "\u2713" if code in _TICKS else PICTURE if code.startswith("f0") else chr(int(code, 16))


def _look(run: Any, styles: "_Styles") -> int:
    def is_coloured(value: str | None) -> bool:
        return re.fullmatch("[0-9A-Fa-f]{6}", value or "") is not None and is_colour(
            *bytes.fromhex(value or "")
        )

    is_lit = styles.of_run(run, "highlight") not in (*_OFF, "white") or is_coloured(
        _value(run, "rPr/shd", "fill")
    )
    return (
        BOLD * (styles.of_run(run, "b") not in _OFF)
        | ITALIC * (styles.of_run(run, "i") not in _OFF)
        | UNDERLINED * (styles.of_run(run, "u") not in _OFF)
        | COLOURED * is_coloured(styles.of_run(run, "color"))
        | HIGHLIGHTED * is_lit
    )


def _value(element: Any, path: str, attribute: str = "val") -> str | None:
    """A setting that stands with no value, as `<w:b/>` does, is on."""
    found = None if element is None else element.find(_W + path.replace("/", f"/{_W}"))
    return None if found is None else found.get(_W + attribute, "on")


def _by(attribute: str, parents: list[Any], tag: str) -> dict[str | None, Any]:
    return {each.get(_W + attribute): each for parent in parents for each in parent.iterchildren(_W + tag)}


class _Styles:
    """A setting is an element's own, or that of its style, or of a style that this is based on."""

    def __init__(self, document: Any) -> None:
        self._styles = _by("styleId", [document.styles.element], "style")
        self._inherited: dict[tuple[str | None, str], str | None] = {}

    def of_paragraph(self, paragraph: Any, name: str) -> str | None:
        return _value(paragraph, f"pPr/{name}") or self.of_style(
            _value(paragraph, "pPr/pStyle"), f"pPr/{name}"
        )

    def of_run(self, run: Any, name: str) -> str | None:
        return _value(run, f"rPr/{name}") or self.of_style(_value(run, "rPr/rStyle"), f"rPr/{name}")

    def of_style(self, style_id: str | None, path: str) -> str | None:
        if (style_id, path) not in self._inherited:
            self._inherited[style_id, path] = None  # styles may be based on each other
            style = self._styles.get(style_id)
            self._inherited[style_id, path] = _value(style, path) or self.of_style(
                _value(style, "basedOn"), path
            )
        return self._inherited[style_id, path]


class _Lists:
    """Counts a document's list items as Word does."""

    def __init__(self, document: Any, styles: _Styles) -> None:
        parts = (
            each.target_part for each in document.part.rels.values() if each.reltype.endswith("/numbering")
        )
        numbering = [part.element for part in parts]
        self._styles = styles
        self._lists = _by("numId", numbering, "num")
        self._designs = _by("abstractNumId", numbering, "abstractNum")
        self._of_list_style = {
            link: each for each in self._designs.values() if (link := _value(each, "styleLink"))
        }
        self._counts: dict[str | None, dict[int, int]] = {}
        self._begun: set[tuple[str | None, str]] = set()

    def label(self, paragraph: Any) -> str:
        """Such as `3. `, `(b) ` or `II. `."""
        list_id = self._styles.of_paragraph(paragraph, "numPr/numId")
        level = self._styles.of_paragraph(paragraph, "numPr/ilvl") or "0"
        if list_id not in self._lists:
            return ""
        design_id = _value(self._lists[list_id], "abstractNumId")
        design = self._designs.get(design_id)
        design = self._of_list_style.get(_value(design, "numStyleLink") or "", design)
        change = _by("ilvl", [self._lists[list_id]], "lvlOverride").get(level)
        look = _by("ilvl", [each for each in (design, change) if each is not None], "lvl").get(level)
        kind, restart = _value(look, "numFmt") or "none", _value(change, "startOverride")

        # Lists of one design count on from each other, but new options always begin at A.
        counts = {at: count for at, count in self._counts.get(design_id, {}).items() if at <= int(level)}
        if (list_id, level) not in self._begun and (restart or kind.endswith("Letter")):
            counts.pop(int(level), None)
        self._begun.add((list_id, level))
        count = counts.get(int(level), int(restart or _value(look, "start") or 1) - 1) + 1
        self._counts[design_id] = counts | {int(level): count}
        if kind in ("bullet", "none"):
            return BULLET * (kind == "bullet")
        shown = numeral(count, _LIST_KINDS.get(kind, "1"))
        form = re.fullmatch(r"(\(?)%\d(\))", _value(look, "lvlText") or "")
        return f"{form[1]}{shown}) " if form else f"{shown}. "
