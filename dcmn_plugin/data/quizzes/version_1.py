"""QTI 1.2, in which one file holds a whole quiz."""

from collections.abc import Iterable, Iterator

from lxml import etree

from dcmn_plugin.data.entries import Skipped, attempted
from dcmn_plugin.data.errors import located
from dcmn_plugin.data.markup import PICTURE, element_text, html_text, tag_of
from dcmn_plugin.data.passage import Question
from dcmn_plugin.data.quiz_items import Item, Text
from dcmn_plugin.data.quizzes.scores import points, with_key

_RESPONSES = [f"{{*}}response_{kind}" for kind in ("lid", "str", "num", "xy", "grp", "extension")]
_MATERIAL = ("{*}mattext", "{*}matemtext", "{*}mat_formattedtext", "{*}matimage")
_KIND_FIELDS = ("question_type", "qmd_questiontype", "cc_profile")
_TEXT_KINDS = ("", "text_only_question", "text information", "presentation only")


def quiz_items(root: etree._Element, path: str) -> Iterator[Item]:
    for element in root.iter("{*}item", "{*}presentation_material"):
        read = _item if tag_of(element) == "item" else _section_text
        yield attempted(read, element, f"{path}:{element.sourceline}")


def _section_text(element: etree._Element, source: str) -> Text:
    with located(source):
        return Text(_text(element.iter(*_MATERIAL)), source)


def _item(item: etree._Element, source: str) -> Item:
    kind, responses = _kind(item), list(item.iter(*_RESPONSES))
    material = (each for shown in item.iter("{*}presentation") for each in shown.iter(*_MATERIAL))
    with located(source):
        text = _text(each for each in material if next(each.iterancestors("{*}response_label"), None) is None)
        if not responses and kind.lower() in _TEXT_KINDS:
            return Text(text, source)
        if len(responses) != 1 or responses[0].find(".//{*}render_choice") is None:
            return Skipped(kind or "not multiple choice", source)
        if responses[0].get("rcardinality", "single").lower() != "single" or "matching" in kind.lower():
            return Skipped(kind or "several answers", source)
        labels = list(responses[0].iter("{*}response_label"))
        options = tuple(_text(label.iter(*_MATERIAL)) or element_text(label) for label in labels)
        question = Question(text, options, source=source)
        return with_key(question, [label.get("ident", "").strip() for label in labels], _awards(item))


def _kind(item: etree._Element) -> str:
    for label in item.iter("{*}fieldlabel"):
        if (label.text or "").strip() in _KIND_FIELDS:
            return label.getparent().findtext("{*}fieldentry", "").strip()
    return item.findtext(".//{*}bbmd_questiontype", "").strip()


def _text(material: Iterable[etree._Element]) -> str:
    return "\n".join(filter(None, map(_shown, material)))


def _shown(element: etree._Element) -> str:
    if tag_of(element) == "matimage":
        return PICTURE
    if len(element):
        return element_text(element)
    is_html = "html" in element.get("texttype", element.get("type", "")).lower()
    return html_text(element.text or "") if is_html else (element.text or "").strip()


def _awards(item: etree._Element) -> Iterator[tuple[str | None, float]]:
    for rule in item.iter("{*}respcondition"):
        changes = (each for each in rule.iter("{*}setvar") if each.get("action", "").lower() != "subtract")
        score = max((points(change.text) for change in changes), default=0)
        for test in rule.iter("{*}varequal"):
            if next(test.iterancestors("{*}not"), None) is None:
                yield test.text, score
