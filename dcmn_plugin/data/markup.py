"""Parses XML without reaching outside the file, and turns HTML into the text that a person would see."""

import re
from collections.abc import Iterator

from lxml import etree

from dcmn_plugin.data.errors import InputError

PICTURE = "[picture]"
_BLOCKS = {"p", "div", "br", "hr", "li", "dt", "dd", "tr", "pre", "blockquote", "figcaption", "caption"}
_BLOCKS |= {f"h{level}" for level in range(1, 7)}
_UNSEEN = {"script", "style", "head", "annotation"}
# Without these, 10<sup>2</sup> would read as 102 and a table's cells would run together.
_BEFORE = {"sup": "^", "td": " ", "th": " "}


def parse_xml(content: bytes, path: str) -> etree._Element:
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"not valid XML: {error.msg}", f"{path}:{error.lineno}") from None
    # With a DOCTYPE, an unknown entity is only a warning, and its text would be dropped.
    for warning in parser.error_log.filter_types([etree.ErrorTypes.WAR_UNDECLARED_ENTITY]):
        raise InputError(f"not valid XML: {warning.message}", f"{path}:{warning.line}")
    declarations = root.getroottree().docinfo.internalDTD
    if declarations is not None and declarations.entities():
        raise InputError("the DOCTYPE declares entities, which are never expanded", f"{path}:1")
    return root


def tag_of(element: etree._Element) -> str:
    """The tag without its namespace."""
    return element.tag.rpartition("}")[2]


def html_text(html: str) -> str:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    root = etree.fromstring(f"<body>{html}".encode(), parser)
    for error in parser.error_log.filter_from_fatals():
        raise InputError(f"its HTML cannot be read whole: {error.message}")
    return element_text(root)


def element_text(element: etree._Element) -> str:
    """Each paragraph is a line."""
    lines = (" ".join(line.split()) for line in "".join(_pieces(element)).split("\n"))
    return "\n".join(filter(None, lines))


def _pieces(element: etree._Element, keep_lines: bool = False) -> Iterator[str]:
    def spaced(text: str | None) -> str:
        return text or "" if keep_lines else re.sub(r"\s+", " ", text or "")

    tag = tag_of(element)
    if tag in _UNSEEN:
        return
    if tag == "img":
        yield f"[picture: {spaced(element.get('alt'))}]" if element.get("alt") else PICTURE
    keep_lines |= tag == "pre"
    yield "\n" if tag in _BLOCKS else _BEFORE.get(tag, "")
    yield spaced(element.text)
    for child in element:
        yield from _pieces(child, keep_lines)
        yield spaced(child.tail)
    yield "\n" if tag in _BLOCKS else ""
