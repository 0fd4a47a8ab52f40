from collections.abc import Iterator

from allennlp.data import DatasetReader
from lxml import etree

from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.files import read_bytes
from dcmn_plugin.data.passage import Passage, Question
from dcmn_plugin.data.readers.passage_reader import PassageReader


@DatasetReader.register("mcscript")
class MCScriptReader(PassageReader):
    """MCScript (Ostermann et al. 2018, SemEval-2018 Task 11) and MCScript 2.0 (COIN 2019), in XML.

    Where the release gives it, a question's type is `text`, `commonsense` or `positive-merged`.
    """

    suffixes = (".xml",)

    def read_file(self, path: str) -> Iterator[Passage]:
        content = read_bytes(path)
        if not content.strip():
            return
        for instance in _children(_parse(content, path), "instance", path):
            source = f"{path}:{instance.sourceline}"
            texts, lists = instance.findall("text"), instance.findall("questions")
            if len(texts) != 1 or len(texts) + len(lists) < len(instance):
                raise InputError("an <instance> holds one <text> and its <questions>", source)
            questions = [
                _question(each, path) for group in lists for each in _children(group, "question", path)
            ]
            yield Passage("".join(texts[0].itertext()), tuple(questions), instance.get("id"), source=source)


def _parse(content: bytes, path: str) -> etree._Element:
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


def _children(parent: etree._Element, tag: str, path: str) -> list[etree._Element]:
    for child in parent:
        if child.tag != tag:
            cause = f"expected <{tag}> inside <{parent.tag}>, not <{child.tag}>"
            raise InputError(cause, f"{path}:{child.sourceline}")
    return list(parent)


def _question(element: etree._Element, path: str) -> Question:
    answers = _children(element, "answer", path)
    with located(f"{path}:{element.sourceline}"):
        return Question(_text(element), tuple(map(_text, answers)), _key(answers), element.get("type"))


def _text(element: etree._Element) -> str:
    text = element.get("text")
    if text is None:
        raise InputError(f"<{element.tag}> has no text attribute")
    return text


def _key(answers: list[etree._Element]) -> int | None:
    marks = [answer.get("correct", "").strip().lower() for answer in answers]
    if not any(marks):
        return None
    if marks.count("true") != 1 or not set(marks) <= {"true", "false", ""}:
        raise InputError(
            f'exactly one <answer> must have correct="True", and the rest "False"; found {marks}'
        )
    return marks.index("true")
