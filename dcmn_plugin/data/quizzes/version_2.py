"""QTI 2.x, in which each file holds one item."""

from collections.abc import Iterator

from lxml import etree

from dcmn_plugin.data.entries import Skipped
from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.markup import PICTURE, element_text, tag_of
from dcmn_plugin.data.passage import Question
from dcmn_plugin.data.quiz_items import Text
from dcmn_plugin.data.quizzes.package import Package
from dcmn_plugin.data.quizzes.scores import points, with_key

_FEEDBACK = ("{*}feedbackInline", "{*}feedbackBlock")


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
        return passage, with_key(Question(text, options, source=source), identifiers, _awards(item))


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
