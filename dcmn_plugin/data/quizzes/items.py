"""QTI's items as questions. In version 1.2 one file holds a whole quiz, and in 2.x one item."""

from collections.abc import Iterable, Iterator

from lxml import etree

from dcmn_plugin.data.entries import Item, Skipped, Text, attempted
from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.fields.keys import keyed, new_question, scored_key
from dcmn_plugin.data.markup import PICTURE, element_text, html_text, tag_of
from dcmn_plugin.data.passage import Question
from dcmn_plugin.data.quizzes.package import Package

_RESPONSES = [f"{{*}}response_{kind}" for kind in ("lid", "str", "num", "xy", "grp", "extension")]
_MATERIAL = ("{*}mattext", "{*}matemtext", "{*}mat_formattedtext", "{*}matimage")
_KIND_FIELDS = ("question_type", "qmd_questiontype", "cc_profile")
_TEXT_KINDS = ("", "text_only_question", "text information", "presentation only")
_FEEDBACK = ("{*}feedbackInline", "{*}feedbackBlock")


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
        question = new_question(text, options, source=source)
        return _with_key(
            question, [label.get("ident", "").strip() for label in labels], _quiz_item_awards(item)
        )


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


def _quiz_item_awards(item: etree._Element) -> Iterator[tuple[str | None, float]]:
    for rule in item.iter("{*}respcondition"):
        changes = (each for each in rule.iter("{*}setvar") if each.get("action", "").lower() != "subtract")
        score = max((_points(change.text) for change in changes), default=0)
        for test in rule.iter("{*}varequal"):
            if next(test.iterancestors("{*}not"), None) is None:
                yield test.text, score


def assessment_item(
    item: etree._Element, source: str, package: Package, name: str
) -> tuple[str, Text | Question | Skipped]:
    """The item's own passage, if it has one, and the item. `name` is its file in the package."""

    def shown(element: etree._Element) -> str:
        return package.with_linked(element_text(element))

    with located(source):
        body = item.find("{*}itemBody")
        if body is None:
            raise InputError("the item has no <itemBody>")
        _keep_what_is_shown(body, package, name)
        asking = [each for each in body.iter() if tag_of(each).endswith("Interaction")]
        if not asking:
            return "", Text(shown(body), source)
        interaction, kind = asking[0], tag_of(asking[0])
        if len(asking) > 1 or kind not in ("choiceInteraction", "inlineChoiceInteraction"):
            return "", Skipped(kind if len(asking) == 1 else "item with several responses", source)
        response = item.find("{*}responseDeclaration")
        if response is not None and response.get("cardinality", "single") != "single":
            return "", Skipped(f"{kind} with several answers", source)

        choices = list(interaction.iter("{*}simpleChoice", "{*}inlineChoice"))
        options = tuple(map(shown, choices))
        prompt = "\n".join(map(shown, interaction.iter("{*}prompt")))
        interaction.clear(keep_tail=True)
        interaction.text = "____" if kind == "inlineChoiceInteraction" else " "
        # With no prompt, the body asks the question.
        passage, text = (shown(body), prompt) if prompt else ("", shown(body))
        identifiers = [choice.get("identifier", "") for choice in choices]
        return passage, _with_key(
            new_question(text, options, source=source), identifiers, _assessment_item_awards(item)
        )


def _keep_what_is_shown(body: etree._Element, package: Package, name: str) -> None:
    etree.strip_elements(body, *_FEEDBACK, with_tail=False)
    for rubric in body.findall(".//{*}rubricBlock"):
        if "candidate" not in rubric.get("view", "candidate"):
            rubric.clear(keep_tail=True)
    for link in list(body.iter("{*}object", "{*}include")):
        is_text = tag_of(link) == "include" or link.get("type", "").startswith("text/")
        text = package.link(name, link.get("data") or link.get("href", "")) if is_text else PICTURE
        link.clear(keep_tail=True)
        link.tag, link.text = "pre", text


def _assessment_item_awards(item: etree._Element) -> list[tuple[str | None, float]]:
    """The declared response, or else the points that a mapping or a rule gives."""
    declared = item.findall("{*}responseDeclaration/{*}correctResponse/{*}value")
    mapped = item.findall("{*}responseDeclaration/{*}mapping/{*}mapEntry")
    return (
        [(value.text, 1.0) for value in declared]
        or [(entry.get("mapKey"), _points(entry.get("mappedValue"))) for entry in mapped]
        or list(_awards_by_rule(item))
    )


def _awards_by_rule(item: etree._Element) -> Iterator[tuple[str | None, float]]:
    for rule in item.iter("{*}responseIf", "{*}responseElseIf"):
        scores = (each for each in rule.iterfind("{*}setOutcomeValue") if each.get("identifier") == "SCORE")
        score = max(
            (_points(value.text) for each in scores for value in each.iter("{*}baseValue")), default=0
        )
        yield from ((value.text, score) for value in rule.iterfind("{*}match/{*}baseValue"))


def _points(text: str | None) -> float:
    try:
        return float(text or 0)
    except ValueError:
        return float(str(text).strip().endswith(".max"))  # Blackboard writes SCORE.max


def _with_key(
    question: Question, identifiers: list[str], awards: Iterable[tuple[str | None, float]]
) -> Question:
    """`awards` has what a rule compares the response with, and the points that it then gives."""
    texts = [option.casefold() for option in question.options]
    scores = [0.0] * len(identifiers)
    for named, score in awards:
        name = (named or "").strip()
        if not name or score <= 0:
            continue
        if name not in identifiers and texts.count(name.casefold()) != 1:
            return keyed(question, InputError(f"the key {name!r:.40} names none of the options"))
        # Some of Canvas's true-or-false items name the option by its text.
        index = identifiers.index(name) if name in identifiers else texts.index(name.casefold())
        scores[index] = max(scores[index], score)
    return keyed(question, scored_key(scores))
