"""QTI 2 and 3, in which each item has a file, and a test's file puts them in sections."""

import re
from collections.abc import Iterator

from lxml import etree

from dcmn_plugin.data.entries import Entry, Item, Note, Skipped, Text, attempted
from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.fields.keys import new_question
from dcmn_plugin.data.markup import PICTURE, element_text, html_text, tag_of
from dcmn_plugin.data.passage import Question
from dcmn_plugin.data.quizzes.package import Package, resolved
from dcmn_plugin.data.quizzes.scoring import points, with_key
from dcmn_plugin.data.quizzes.texts import in_order, number_in, passages, preamble

_FEEDBACK = ("{*}feedbackInline", "{*}feedbackBlock")
_ESCAPED_HTML = re.compile(r"<(?:p|div|span|img)\b.*>", re.DOTALL)


def item_entries(package: Package, documents: dict[str, etree._Element]) -> Iterator[Entry]:
    # By a file's name, the tokens of the texts that it shows or that stand above it.
    shared: dict[str, str] = {}
    for name, root in documents.items():
        if (stimulus := root.find("{*}stimulusBody")) is not None:
            package.token(name, _shown(stimulus, package, name))
        elif tag_of(root) == "assessmentTest":
            yield from _sections(root, package, name, shared, "")
    own: list[Text | None] = []
    items: list[Item] = []
    for name, root in documents.items():
        if tag_of(root) == "assessmentItem":
            source = f"{package.prefix}{name}:{root.sourceline}"
            found = attempted(_item, root, source, package, name, shared.get(name, ""))
            passage, item = ("", found) if isinstance(found, InputError) else found
            is_as_before = own and own[-1] and own[-1].text == passage
            own.append(own[-1] if is_as_before else Text(passage, source) if passage else None)
            items.append(item)
    yield from passages(
        (text or before, item) for text, (before, item) in zip(own, in_order(items), strict=True)
    )


def _sections(
    parent: etree._Element, package: Package, name: str, shared: dict[str, str], above: str
) -> Iterator[Note]:
    """Adds to `shared` the rubrics that stand above each item."""
    for element in parent:
        source = f"{package.prefix}{name}:{element.sourceline}"
        if tag_of(element) == "rubricBlock" and "candidate" in element.get("view", "candidate"):
            with located(source):
                rubric = preamble(_shown(element, package, name), source)
            if isinstance(rubric, Text):
                above += "\n" + package.token(rubric.text, rubric.text)
            elif rubric:
                yield rubric
        elif tag_of(element) == "assessmentItemRef":
            shared[target := resolved(name, element.get("href", ""))] = above
            if target not in package.files:
                yield Note(f"{source}: left out the item {target!r:.80}, which is not in the package")
        else:
            yield from _sections(element, package, name, shared, above)


def _shown(element: etree._Element, package: Package, name: str) -> str:
    _keep_what_is_shown(element, package, name)
    return package.with_linked(element_text(element))


def _item(
    item: etree._Element, source: str, package: Package, name: str, above: str
) -> tuple[str, Text | Question | Skipped]:
    """The item's own passage, if it has one, and the item. `name` is its file in the package."""

    def shown(element: etree._Element) -> str:
        return package.with_linked(element_text(element))

    with located(source):
        body = item.find("{*}itemBody")
        if body is None:
            raise InputError("the item has no <itemBody>")
        _keep_what_is_shown(body, package, name)
        if next(body.iter("{*}printedVariable", "{*}templateBlock", "{*}templateInline"), None) is not None:
            return "", Skipped("template whose values change", source)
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
        links = (package.link(name, each.get("href", "")) for each in item.iter("{*}assessmentStimulusRef"))
        # With no prompt, the body asks the question.
        own, text = (element_text(body), prompt) if prompt else ("", shown(body))
        passage = package.with_linked("\n".join([above, *links, own]).strip())
        if _ESCAPED_HTML.fullmatch(text):  # as some tools write it, against the standard
            text, options = html_text(text), tuple(html_text(each) or each for each in options)
        question = new_question(text, options, source=source, number=number_in(item.get("title", ""), text))
        return passage, with_key(
            question, [choice.get("identifier", "") for choice in choices], _awards(item)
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


def _awards(item: etree._Element) -> list[tuple[str | None, float]]:
    """The declared response, or else the points that a mapping or a rule gives."""
    declared = item.findall("{*}responseDeclaration/{*}correctResponse/{*}value")
    mapped = item.findall("{*}responseDeclaration/{*}mapping/{*}mapEntry")
    return (
        [(value.text, 1.0) for value in declared]
        or [(entry.get("mapKey"), points(entry.get("mappedValue"))) for entry in mapped]
        or list(_awards_by_rule(item))
    )


def _awards_by_rule(item: etree._Element) -> Iterator[tuple[str | None, float]]:
    for rule in item.iter("{*}responseIf", "{*}responseElseIf"):
        scores = (each for each in rule.iterfind("{*}setOutcomeValue") if each.get("identifier") == "SCORE")
        score = max((points(value.text) for each in scores for value in each.iter("{*}baseValue")), default=0)
        yield from ((value.text, score) for value in rule.iterfind("{*}match/{*}baseValue"))
