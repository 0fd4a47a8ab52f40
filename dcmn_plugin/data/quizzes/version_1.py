"""QTI 1.2, in which a file holds a whole quiz or a bank of questions."""

from collections.abc import Iterable, Iterator

from lxml import etree

from dcmn_plugin.data.entries import Detail, Entry, Item, Note, Skipped, Text, attempted
from dcmn_plugin.data.errors import located
from dcmn_plugin.data.fields.keys import new_question
from dcmn_plugin.data.markup import PICTURE, element_text, html_text, tag_of
from dcmn_plugin.data.passage import Question
from dcmn_plugin.data.quizzes.package import Package
from dcmn_plugin.data.quizzes.scoring import points, with_key
from dcmn_plugin.data.quizzes.texts import in_order, number_in, passages, preamble

_RESPONSES = [f"{{*}}response_{kind}" for kind in ("lid", "str", "num", "xy", "grp", "extension")]
_MATERIAL = ("{*}mattext", "{*}matemtext", "{*}mat_formattedtext", "{*}matimage")
_KIND_FIELDS = ("question_type", "qmd_questiontype", "cc_profile")
_TEXT_KINDS = ("", "text_only_question", "text information", "presentation only")
# These list their accepted answers as if they were options.
_NO_CHOICE_KINDS = ("matching", "fill_in")
_STIMULUS = "parent_stimulus_item_ident"

Document = tuple[str, etree._Element]
# Banks' items that no quiz has drawn yet, each with its place: by the bank's identifier, then by its own.
Banks = dict[str, dict[str, tuple[etree._Element, str]]]


def quiz_entries(package: Package, documents: list[Document]) -> Iterator[Entry]:
    """A Canvas course has each quiz twice, and its questions once more in a bank. Each is read once."""
    banks: Banks = {}
    quizzes: dict[str, Document] = {}
    for name, root in documents:
        for bank in root.iterfind("{*}objectbank"):
            items = banks.setdefault(bank.get("ident", name), {})
            for item in bank.iter("{*}item"):
                source, identifier = f"{package.prefix}{name}:{item.sourceline}", item.get("ident", "")
                items[f"{identifier} {len(items)}" if identifier in items else identifier] = item, source
        # The copy that sorts last has every kind of question.
        quiz = root.find("{*}assessment")
        quizzes[name if quiz is None else quiz.get("ident", name)] = name, root
    asked, originals = set(), set()
    for identifier, (name, root) in quizzes.items():
        path = package.prefix + name
        above = preamble(package.description(name, identifier), f"{path}:{root.sourceline}")
        found = list(_children(root, path, banks, None))
        asked |= {item for _, _, item in found if isinstance(item, Question)}
        originals |= {_fields(each).get("assessment_question_identifierref") for each in root.iter("{*}item")}
        if above:
            yield above if isinstance(above, Note) else Detail("the quiz's description may be a passage")
        yield from passages(_with_passages(found, above if isinstance(above, Text) else None))
    for items in banks.values():
        rest = (attempted(_item, *each) for identifier, each in items.items() if identifier not in originals)
        yield from passages(in_order(each for each in rest if each not in asked))


# An item, after its element and the identifier of the stimulus that it names.
Found = tuple[etree._Element, str | None, Item]


def _children(parent: etree._Element, path: str, banks: Banks, stimulus: str | None) -> Iterator[Found]:
    for element in parent:
        tag, source = tag_of(element), f"{path}:{element.sourceline}"
        own = element.get(_STIMULUS, stimulus)
        if tag == "item":
            yield element, _fields(element).get(_STIMULUS) or own, attempted(_item, element, source)
        elif tag in ("presentation_material", "rubric"):
            yield from ((element, None, each) for each in _section_text(element, source))
        elif tag in ("sourcebank_ref", "bankentry_item", "itemref"):
            yield from ((element, own, each) for each in _drawn(element, source, banks))
        elif tag != "objectbank":
            yield from _children(element, path, banks, own)
    if tag_of(parent) == "section" and _text(_material(parent, "{*}presentation_material")):
        yield parent, None, Text("", path)


def _section_text(element: etree._Element, source: str) -> Iterator[Item]:
    with located(source):
        text = _text(element.iter(*_MATERIAL))
    if tag_of(element) == "presentation_material":
        yield from [Text(text, source)] * bool(text)
    elif element.get("view", "All").lower() in ("all", "candidate") and (rubric := preamble(text, source)):
        yield rubric


def _drawn(reference: etree._Element, source: str, banks: Banks) -> Iterator[Item]:
    name = reference.get("sourcebank_ref") or (reference.text or "").strip()
    wanted = reference.get("item_ref") or reference.get("linkrefid")
    if (name or (not banks and wanted)) and name not in banks:
        count = "1" if wanted else reference.getparent().findtext("{*}selection_number", "some").strip()
        yield Note(
            f"{source}: left out {count} of the questions, drawn from a bank that is not in the export"
        )
    bank = banks.get(name, {})
    for identifier in [wanted] if wanted else list(bank):
        if identifier in bank:
            yield attempted(_item, *bank.pop(identifier))


def _with_passages(found: list[Found], description: Text | None) -> Iterator[tuple[Text | None, Item]]:
    """Canvas's New Quizzes say which questions a text belongs to. Elsewhere it holds until the next."""
    yield from [(None, description)] if description else []
    if not any(stimulus for _, stimulus, _ in found):
        yield from in_order((item for _, _, item in found), description)
        return
    texts = {element.get("ident"): item for element, _, item in found if isinstance(item, Text)}
    for _, stimulus, item in found:
        if stimulus and stimulus not in texts and isinstance(item, Question):
            yield None, Note(f"{item.source}: the question's stimulus is not in the export")
        yield texts.get(stimulus) if stimulus else description, item


def _item(item: etree._Element, source: str) -> Item:
    fields, responses = _fields(item), list(item.iter(*_RESPONSES))
    kind = next(filter(None, map(fields.get, _KIND_FIELDS)), item.findtext(".//{*}bbmd_questiontype", ""))
    kind, is_gap = kind.strip(), "dropdowns" in kind
    # Inside the response, a gap has only its name.
    not_wording = "{*}response_lid" if is_gap else "{*}response_label"
    with located(source):
        material = _material(item, "{*}presentation")
        text = _text(each for each in material if next(each.iterancestors(not_wording), None) is None)
        if not responses and kind.lower() in _TEXT_KINDS:
            return Text(text, source)
        is_choice = len(responses) == 1 and responses[0].find(".//{*}render_choice") is not None
        if not is_choice or any(each in kind.lower() for each in _NO_CHOICE_KINDS):
            return Skipped(kind or "not multiple choice", source)
        if responses[0].get("rcardinality", "single").lower() != "single":
            return Skipped(kind or "several answers", source)
        if is_gap:
            text = text.replace(f"[{_text(_material(responses[0], '{*}material'))}]", "____")
        labels = list(responses[0].iter("{*}response_label"))
        options = tuple(_text(label.iter(*_MATERIAL)) or element_text(label) for label in labels)
        question = new_question(text, options, source=source, number=number_in(item.get("title", ""), text))
        return with_key(question, [label.get("ident", "").strip() for label in labels], _awards(item))


def _fields(item: etree._Element) -> dict[str, str]:
    return {
        (label.text or "").strip(): label.getparent().findtext("{*}fieldentry", "").strip()
        for label in item.iter("{*}fieldlabel")
    }


def _material(element: etree._Element, child: str) -> Iterator[etree._Element]:
    return (each for shown in element.iterfind(child) for each in shown.iter(*_MATERIAL))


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
