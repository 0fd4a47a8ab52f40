from collections.abc import Iterator

from allennlp.data import DatasetReader
from lxml import etree

from dcmn_plugin.data.entries import Detail, Entry, attempted
from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.fields.keys import keyed, new_question
from dcmn_plugin.data.files import Source
from dcmn_plugin.data.markup import parse_xml
from dcmn_plugin.data.passage import Passage, Question
from dcmn_plugin.data.readers.passage_reader import PassageReader


@DatasetReader.register("mcscript")
class MCScriptReader(PassageReader):
    """MCScript (Ostermann et al. 2018, SemEval-2018 Task 11) and MCScript 2.0 (COIN 2019), in XML.

    Where the release gives it, a question's type is `text`, `commonsense` or `positive-merged`.
    """

    suffixes = (".xml",)

    @classmethod
    def accepts(cls, file: Source) -> float:
        return file.xml_root == "data"

    def scan(self, file: Source) -> Iterator[Entry]:
        content, path = file.read(), file.path
        if not content.strip():
            return
        yield Detail('MCScript; the key is the answer with correct="True"')
        for instance in _children(parse_xml(content, path), "instance", path):
            yield attempted(_passage, instance, path)


def _passage(instance: etree._Element, path: str) -> Passage:
    source = f"{path}:{instance.sourceline}"
    texts, lists = instance.findall("text"), instance.findall("questions")
    if len(texts) != 1 or len(texts) + len(lists) < len(instance):
        raise InputError("an <instance> holds one <text> and its <questions>", source)
    questions = [_question(each, path) for group in lists for each in _children(group, "question", path)]
    with located(source):
        return Passage("".join(texts[0].itertext()), tuple(questions), instance.get("id"), source=source)


def _children(parent: etree._Element, tag: str, path: str) -> list[etree._Element]:
    for child in parent:
        if child.tag != tag:
            cause = f"expected <{tag}> inside <{parent.tag}>, not <{child.tag}>"
            raise InputError(cause, f"{path}:{child.sourceline}")
    return list(parent)


def _question(element: etree._Element, path: str) -> Question:
    answers = _children(element, "answer", path)
    source = f"{path}:{element.sourceline}"
    with located(source):
        question = new_question(_text(element), map(_text, answers), type=element.get("type"), source=source)
    return keyed(question, attempted(_key, answers))


def _text(element: etree._Element) -> str:
    text = element.get("text")
    if text is None:
        raise InputError(f"<{element.tag}> has no text attribute")
    return text


def _key(answers: list[etree._Element]) -> int | None:
    flags = [answer.get("correct", "").strip().lower() for answer in answers]
    if not any(flags):
        return None
    if flags.count("true") != 1 or not set(flags) <= {"true", "false", ""}:
        raise InputError(
            f'exactly one <answer> must have correct="True", and the rest "False"; found {flags}'
        )
    return flags.index("true")
