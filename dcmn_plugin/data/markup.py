"""Parses XML without reaching outside the file, and turns HTML into the text that a person would see."""

import re
from collections.abc import Iterator

from lxml import etree

from dcmn_plugin.data.documents.blocks import (
    BOLD,
    BULLET,
    CODE,
    COLOURED,
    HEADING,
    HIGHLIGHTED,
    ITALIC,
    PICTURE,
    SOLUTION,
    UNDERLINED,
    Run,
    blocks_of,
    is_colour,
    numeral,
)
from dcmn_plugin.data.documents.formulas import formula, lowered, raised
from dcmn_plugin.data.errors import InputError

_HEADINGS = {f"h{level}" for level in range(1, 7)}
_BLOCKS = {"p", "div", "br", "hr", "li", "dt", "dd", "tr", "pre", "blockquote", "figcaption", "caption"}
_BLOCKS |= {"ol", "ul", "select", "section", "article", "legend", "fieldset", "details", "summary"}
_BLOCKS |= {"header", "footer", "main", "aside", "form", *_HEADINGS}
_CELLS = ("td", "th")
_UNSEEN = {"script", "style", "head", "template", "nav", "button"}
_HIDDEN = re.compile(r"display:none|visibility:hidden")
_NO_CHOICE = re.compile(r"\W*(?:select|choose|$)", re.IGNORECASE)
_LOOKS = {"b": BOLD, "strong": BOLD, "mark": HIGHLIGHTED, "u": UNDERLINED, "pre": CODE}
_LOOKS |= {"i": ITALIC, "em": ITALIC} | dict.fromkeys(_HEADINGS, HEADING)
_STYLES = {
    BOLD: re.compile(r"font-weight:(?:bold|[6-9]00)"),
    UNDERLINED: re.compile(r"text-decoration[\w-]*:underline"),
}
NAMES_A_SOLUTION = re.compile(r"(?<![-\w])(?:answer|solution|explanation)\W*(?:<|$)", re.IGNORECASE)
_COLOUR = re.compile(r"(?<![\w-])(background(?:-color)?|color):([^;!]+)")
_LIST_KINDS = {"lower-alpha": "a", "lower-latin": "a", "upper-alpha": "A", "upper-latin": "A"}
_LIST_KINDS |= {"lower-roman": "i", "upper-roman": "I", "none": ""}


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


def parse_html(html: str) -> etree._Element:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    root = etree.fromstring(f"<body>{html}".encode(), parser)
    for error in parser.error_log.filter_from_fatals():
        raise InputError(f"its HTML cannot be read whole: {error.message}")
    return root


def html_text(html: str) -> str:
    return element_text(parse_html(html))


def element_text(element: etree._Element) -> str:
    """Each paragraph is a line."""
    lines = (" ".join(block.text.split()) for block in blocks_of(html_runs(element)))
    return "\n".join(filter(None, lines))


def html_runs(element: etree._Element, look: int = 0, label: str = "", in_pre: bool = False) -> Iterator[Run]:
    """`label` is the number or bullet of a list's item."""
    tag, style, place = tag_of(element), _style(element), element.sourceline or 1
    is_no_choice = tag == "option" and not _tick_box(element)
    if tag in _UNSEEN or is_no_choice or element.get("hidden") is not None or _HIDDEN.search(style):
        return
    look |= _look(element, style)
    in_pre |= tag == "pre"
    opens, closes = _breaks(element)
    yield Run(opens + label + _tick_box(element), look, place)
    if tag.rpartition(":")[2] == "math":
        yield Run(formula(element), look, place)
    elif tag == "img":
        alt = " ".join(element.get("alt", "").split())
        yield Run(f"[picture: {alt}]" if alt else PICTURE, look, place)
    elif tag in ("sup", "sub"):
        text = "".join(run.text for run in _inner_runs(element, look, in_pre))
        yield Run(raised(text) if tag == "sup" else lowered(text), look, place)
    else:
        yield from _inner_runs(element, look, in_pre)
    yield Run(closes, 0, place)


def _inner_runs(element: etree._Element, look: int, in_pre: bool) -> Iterator[Run]:
    def run(text: str | None, near: etree._Element) -> Run:
        return Run(
            text or "" if in_pre else re.sub(r"[ \t\r\n]+", " ", text or ""), look, near.sourceline or 1
        )

    yield run(element.text, element)
    count, kind = _whole_number(element.get("start"), 1) - 1, _list_kind(element)
    for child in element.iterchildren("{*}*"):
        label = ""
        if tag_of(child) == "li" and kind and not _starts_with_a_button(child):
            count = _whole_number(child.get("value"), count + 1)
            label = BULLET if kind == BULLET else f"{numeral(count, kind)}. "
        yield from html_runs(child, look, label, in_pre)
        yield run(child.tail, child)


def _breaks(element: etree._Element) -> tuple[str, str]:
    """What stands before and after it. A paragraph stays beside its list number, and in its table's row."""
    tag, parent = tag_of(element), element.getparent()
    if tag not in _BLOCKS:
        return "", "\t" * (tag in _CELLS)
    if tag in ("p", "div") and parent is not None and _tick_box(parent):
        return " ", " "
    if tag in ("p", "div") and parent is not None and tag_of(parent) in ("li", *_CELLS):
        is_first = element.getprevious() is None and not (parent.text or "").strip()
        is_alone = is_first and element.getnext() is None and not (element.tail or "").strip()
        return "\n" * (not is_first), "\n" * (not is_alone)
    return "\n", "\n"


def _tick_box(element: etree._Element) -> str:
    """Before each choice of a form, wherever in its label the button stands."""
    tag = tag_of(element)
    if tag == "option":
        return "\n[ ] " * (element.get("value") != "" and not _NO_CHOICE.match(element.text or ""))
    is_in_a_label = tag == "input" and next(element.iterancestors("{*}label"), None) is not None
    button = element.find(".//{*}input") if tag == "label" else element
    if button is None or is_in_a_label or button.get("type", "").lower() not in ("radio", "checkbox"):
        return ""
    return "\n[ ] " if button.get("checked") is None else "\n[x] "


def _starts_with_a_button(element: etree._Element) -> bool:
    while not (element.text or "").strip() and len(element) and not _tick_box(element):
        element = element[0]
    return bool(_tick_box(element))


def _style(element: etree._Element) -> str:
    return "".join(element.get("style", "").lower().split())


def _look(element: etree._Element, style: str) -> int:
    look = _LOOKS.get(tag_of(element), 0) | sum(own for own, rule in _STYLES.items() if rule.search(style))
    for name, value in _COLOUR.findall(f"{style};color:{element.get('color', '')}"):
        look |= (COLOURED if name == "color" else HIGHLIGHTED) * _is_css_colour(value)
    # Style sheets are not read, but these classes say what they are for.
    classes = element.get("class", "").split()
    summary = element.xpath("summary//text()") if element.tag == "details" else []
    is_solution = any(map(NAMES_A_SOLUTION.search, [*classes, *summary]))
    return look | HIGHLIGHTED * ("correct" in classes) | SOLUTION * is_solution


def _is_css_colour(value: str) -> bool:
    from PIL.ImageColor import getrgb

    try:
        return is_colour(*getrgb(value)[:3])
    except ValueError:  # such as `inherit`
        return False


def _list_kind(element: etree._Element) -> str:
    if tag_of(element) not in ("ol", "ul"):
        return ""
    default = element.get("type", "1") if tag_of(element) == "ol" else BULLET
    named = re.search(r"list-style(?:-type)?:([a-z-]+)", _style(element))
    return _LIST_KINDS.get(named[1], default) if named else default


def _whole_number(text: str | None, default: int) -> int:
    return int(text) if text and re.fullmatch(r"\d{1,9}", text) else default
