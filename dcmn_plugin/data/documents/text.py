"""Plain text, Markdown and HTML as blocks. A place is a line of the file."""

import re
from collections.abc import Iterator
from dataclasses import replace

from lxml import etree
from more_itertools import map_reduce

from dcmn_plugin.data.documents.blocks import BULLET, CODE, HEADING, SOLUTION, Block, Run, blocks_of
from dcmn_plugin.data.markup import NAMES_A_SOLUTION, html_runs, parse_html

_LINE_END = re.compile(r"(?<!\r)\r*\n|\r")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)|\A---\n\w+:.*?\n---$", re.DOTALL | re.MULTILINE)
_QUOTE = re.compile(r"(?:\s*> ?)*+")
_LINE_START = re.compile(r"(?P<indent>\s*)(?:(?P<heading>#{1,6}\s+)|(?P<bullet>[-*+]\s+))?")
_FENCE = re.compile(r"\s*(?:```|~~~)[^`]*")
_FIRST_ITEM = re.compile(r"\s*1\. ")
_TABLE_RULE = re.compile(r"\|[\s|:-]*")
_SCRIPT_KEYS = re.compile(r"(?:answers|answer_?key)\s*=\s*(?:\{([^{}]*)\}|\[([^][{}]*)\])", re.IGNORECASE)
_SCRIPT_KEY = re.compile(r"""\b(?:q|question|answer)?(\d{1,4})["']?\s*:\s*["']([A-Za-z][^"']*)""")
_SCRIPT_LETTER = re.compile(r"""["']([A-Za-z])["']""")
_NAME_AND_VALUE = re.compile(r"""(?<![\w-])([\w-]++)(?:["']|\.value)?\s*+(?:[:,]|===?)\s*+["']([^"'\n]*+)""")
_RIGHT = ("1", "true", "right")
_HIDDEN_KEY = re.compile(r"\W*(?:correct\s+)?ans(?:wer)?\s*:\s*\w", re.IGNORECASE)
# A blank, and the star of a key, are no emphasis.
_LITERAL = re.compile(r"_{3,}|^\*(?=[A-Za-z]\)[^*]*$)")


def text_blocks(text: str) -> list[Block]:
    return [Block(place, line) for place, line in enumerate(_LINE_END.split(text), 1)]


def html_blocks(html: str) -> list[Block]:
    """A page that marks itself may list its keys in a script, as in `answers = {q1: "b"}`."""
    root = parse_html(html)
    _show_what_scripts_use(root)
    has_keys = _tick_right_buttons(root)
    blocks = [_unindented(block) for block in blocks_of(html_runs(root)) if block.text.strip()]
    for script in () if has_keys else root.iter("script"):
        for named, in_order in _SCRIPT_KEYS.findall(script.text or ""):
            keys = [*_SCRIPT_KEY.findall(named), *enumerate(_SCRIPT_LETTER.findall(in_order), 1)]
            if entries := [f"{number}. {key}" for number, key in keys]:
                blocks += [Block(script.sourceline or 1, text) for text in ("Answer key", *entries)]
    return blocks


def _show_what_scripts_use(root: etree._Element) -> None:
    """Questions on a later tab, keys that are hidden or in attributes, and options that are buttons."""
    forms = set(root.xpath("//input[@type='radio']/ancestor::*"))
    for element in list(root.iter("{*}*")):
        is_hidden = "hidden" in element.attrib or "none" in element.get("style", "")
        if is_hidden and (element in forms or _HIDDEN_KEY.match(element.xpath("string()"))):
            element.attrib.pop("hidden", None)
            element.attrib.pop("style", None)
        key = element.get("data-answer") or element.get("data-correct") or ""
        if element.tag == "button" and re.search("option|choice", element.get("class", "")):
            element.tag, element.text = "div", f"[ ] {element.text or ''}"
        if element.tag == "span" and re.search("letter|label", element.get("class", "")):
            element.tail = f" {element.tail or ''}"
        if element in forms and element.tag == "div" and re.fullmatch("[A-Za-z]", key):
            etree.SubElement(element, "p").text = f"Answer: {key}"
        elif element.get("data-correct") == "true" or element.get("value") == "correct":
            for button in element.iter("input"):
                button.set("checked", "")
            element.set("class", "correct")


def _tick_right_buttons(root: etree._Element) -> bool:
    """The one whose value a script gives with its name, or the one worth a point. Says if there is any."""
    pairs = set(_NAME_AND_VALUE.findall(" ".join(root.xpath("//script/text() | //@onclick"))))
    groups = map_reduce(root.xpath("//input[@type='radio'][@name]"), lambda button: button.get("name"))
    # A form may come with every first button ticked.
    if len(groups) > 1 and all("checked" in first.attrib for first, *_ in groups.values()):
        etree.strip_attributes(root, "checked")
    has_any = False
    for name, buttons in groups.items():
        values = [button.get("value") for button in buttons]
        is_scored = len(values) > 2 == len(set(values))
        right = [value for value in values if (name, value) in pairs or (is_scored and value in _RIGHT)]
        if len(right) == 1:
            buttons[values.index(right[0])].set("checked", "")
            has_any = True
    return has_any


def markdown_blocks(text: str) -> Iterator[Block]:
    """Line by line, since whole Markdown would renumber questions and take indented options for code."""
    from markdown_it import MarkdownIt

    inline, is_code, is_quoted = MarkdownIt().renderInline, False, False
    look = 0
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), _LINE_END.sub("\n", text))
    for place, line in enumerate(_counted_lists(text.split("\n")), 1):
        unquoted = _QUOTE.sub("", line, count=1)
        is_quoted = is_quoted if is_code else unquoted != line
        line = unquoted if is_quoted else line
        look |= SOLUTION * bool("<summary" in line and NAMES_A_SOLUTION.search(line))
        if _FENCE.fullmatch(line):
            is_code = not is_code
        elif is_code or not line.strip():
            yield Block(place, "    " + line, bytes([CODE | look]) * (4 + len(line)))
        elif not _TABLE_RULE.fullmatch(line.strip()) and (start := _LINE_START.match(line)):
            rest = line[start.end() :].rstrip().removesuffix("\\")
            rest = _LITERAL.sub(lambda literal: "".join(f"\\{each}" for each in literal[0]), rest)
            cells = re.split(r"(?<!\\)\|", rest.strip("|")) if rest.startswith("|") else [rest]
            runs = [Run(start["indent"] + BULLET * bool(start["bullet"]))]
            for cell in cells:
                # Two spaces part options, and HTML would make them one.
                html = re.sub("[ ]{2,}|\t", "\u2003\u2003", inline(cell.strip()))
                runs += [*html_runs(parse_html(html), look | HEADING * bool(start["heading"])), Run("\t")]
            yield from (replace(block, place=place) for block in blocks_of(runs[:-1]) if block.text.strip())
        look *= "</details>" not in line


def _counted_lists(lines: list[str]) -> Iterator[str]:
    """Markdown counts a list for itself, so some writers number every item 1."""
    counts: list[tuple[int, int]] = []
    for line in lines:
        indent, item = len(line) - len(line.lstrip()), _FIRST_ITEM.match(line)
        while line.strip() and counts and (counts[-1][0] > indent or (counts[-1][0] == indent and not item)):
            counts.pop()
        if item:
            count = counts.pop()[1] + 1 if counts and counts[-1][0] == indent else 1
            counts.append((indent, count))
            line = f"{line[:indent]}{count}{line[indent + 1 :]}"
        yield line


def _unindented(block: Block) -> Block:
    indent = len(block.text) - len(block.text.lstrip())
    return replace(block, text=block.text[indent:], looks=block.looks[indent:])
