import re
from collections.abc import Iterator

from allennlp.data import DatasetReader
from lxml import etree

from dcmn_plugin.data.entries import Detail, Entry, Item, Skipped, Text, attempted, grouped
from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.fields.keys import keyed, new_question, scored_key
from dcmn_plugin.data.files import Source, Syntax
from dcmn_plugin.data.markup import element_text, html_text, parse_xml
from dcmn_plugin.data.readers.passage_reader import POSSIBLE, PassageReader

# Pictures and recordings are not read, and may be longer than the parser allows a text to be.
_ATTACHMENT = re.compile(rb'(?<=encoding="base64">)[A-Za-z0-9+/=]+')


@DatasetReader.register("moodle_xml")
class MoodleXmlReader(PassageReader):
    """Moodle's XML export. A description is the passage of the questions after it, in its category."""

    suffixes = (".xml",)

    @classmethod
    def accepts(cls, file: Source) -> float:
        # Of other XML, it can at least say what is wrong.
        return file.xml_root == "quiz" or (file.syntax is Syntax.XML and POSSIBLE)

    def scan(self, file: Source) -> Iterator[Entry]:
        if file.xml_root not in ("quiz", None):
            cause = f"XML with the root <{file.xml_root}> is not Moodle XML, whose root is <quiz>"
            raise InputError(cause, f"{file}:1")
        content, path = file.read(), file.path
        if not content.strip():
            return
        quiz = parse_xml(_ATTACHMENT.sub(b"", content), path)
        if quiz.tag != "quiz":
            raise InputError(f"expected Moodle's <quiz>, not <{quiz.tag}>", f"{path}:{quiz.sourceline}")
        yield Detail('Moodle XML; the key is the answer with the highest "fraction"')
        yield from grouped(
            attempted(_item, each, f"{path}:{each.sourceline}") for each in quiz.iter("question")
        )


def _item(element: etree._Element, source: str) -> Item:
    kind = element.get("type", "untyped").strip().lower()
    if kind == "category":
        return Text("", source)
    if kind not in ("description", "multichoice", "truefalse"):
        return Skipped(kind, source)
    if kind == "multichoice" and element.findtext("single", "").strip().lower() in ("false", "0"):
        return Skipped("multichoice with several answers", source)
    with located(source):
        asked = element.find("questiontext")
        if asked is None:
            raise InputError("the question has no <questiontext>")
        own_format = asked.get("format", "moodle_auto_format")
        if kind == "description":
            return Text(_text(asked, own_format), source)
        answers = element.findall("answer")
        options = [_text(answer, own_format) for answer in answers]
        if kind == "truefalse":  # stored in lower case, and shown with a capital
            options = [option.capitalize() for option in options]
        question = new_question(_text(asked, own_format), options, source=source)
        return keyed(question, scored_key(list(map(_fraction, answers))))


def _text(element: etree._Element, default_format: str) -> str:
    inner = element.find("text")
    if inner is None:
        raise InputError(f"<{element.tag}> has no <text>")
    if len(inner):  # HTML that was typed in without CDATA
        return element_text(inner)
    text, text_format = (inner.text or "").strip(), element.get("format", default_format)
    if text_format in ("plain_text", "markdown"):
        return text
    return html_text(text if text_format == "html" else text.replace("\n", "<br>"))


def _fraction(answer: etree._Element) -> float:
    try:
        return float(answer.get("fraction", "0"))
    except ValueError:
        raise InputError(
            f"an answer's fraction must be a number, not {answer.get('fraction')!r:.40}"
        ) from None
