import re
from collections.abc import Iterator
from functools import partial

from allennlp.data import DatasetReader
from lxml import etree
from more_itertools import split_at

from dcmn_plugin.data.entries import Detail, Entry, Item, Note, Skipped, Text, attempted
from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.fields.keys import keyed, new_question, scored_key
from dcmn_plugin.data.files import Source, Syntax
from dcmn_plugin.data.found import listed
from dcmn_plugin.data.markup import element_text, html_text, parse_xml
from dcmn_plugin.data.passage import Question
from dcmn_plugin.data.quizzes.texts import in_order, is_long, joined, number_in, passages
from dcmn_plugin.data.readers.passage_reader import POSSIBLE, PassageReader

# Pictures and recordings are not read, and may be longer than the parser allows a text to be.
_ATTACHMENT = re.compile(rb'(?<=encoding="base64">)[A-Za-z0-9+/=]+')
# One language's version of a text, in each of Moodle's two notations.
_VERSIONS = (
    r"(\{mlang\s+[\w, -]+\})((?:(?!\{mlang).)*+)\{mlang\}",
    r"(<span(?=[^<>]*multilang)[^<>]*>)((?:(?!</span>|multilang).)*+)</span>",
)
_ENGLISH = re.compile(r"\ben(?![a-z])")
MOST_NAME_WORDS = 12


@DatasetReader.register("moodle_xml")
class MoodleXmlReader(PassageReader):
    """Moodle's XML export. A question's passage is a description in its category."""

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
        filtered = (each for each in quiz.iter("text") if each.getparent().get("format") != "plain_text")
        if translated := [each for each in filtered if _keep_one_language(each)]:
            place = f"{path}:{translated[0].sourceline}"
            yield Note(f"{place}: of texts in several languages, only the English or else the first is read")
        for category in split_at(quiz.iter("question"), lambda each: _kind(each) == "category"):
            items = [attempted(_item, each, f"{path}:{each.sourceline}") for each in category]
            yield from passages(_with_passages(items, list(map(_name, category))))


def _kind(element: etree._Element) -> str:
    return element.get("type", "untyped").strip().lower()


def _name(element: etree._Element) -> str:
    return element.findtext("name/text", "")


def _keep_one_language(element: etree._Element) -> bool:
    """Does what Moodle's two filters do for a reader of English. Says whether there was a choice."""

    def one(version: str, run: re.Match[str]) -> str:
        versions = re.findall(version, run[0], re.DOTALL)
        return next((text for opener, text in versions if _ENGLISH.search(opener)), versions[0][1])

    whole = element.text = element.text or ""
    for version in _VERSIONS:
        element.text = re.sub(rf"(?s){version}(?:\s*{version})*", partial(one, version), element.text)
    return element.text != whole


def _with_passages(items: list[Item], names: list[str]) -> Iterator[tuple[Text | None, Item]]:
    """Moodle exports a category by type and name, so its descriptions come in a heap before the questions."""
    places = [at for at, item in enumerate(items) if isinstance(item, Text) and item.text]
    texts = [item for item in items if isinstance(item, Text) and item.text]
    if len(texts) < 2 or any(isinstance(item, Question) for item in items[: places[-1]]):
        yield from in_order(items)
        return
    by_start: dict[tuple[str, ...], list[Text]] = {}
    for at, text in zip(places, texts, strict=True):
        for start in _starts(names[at]):
            by_start.setdefault(start, []).append(text)
    every, untold = joined(texts), []
    for item, name in zip(items, names, strict=True):
        named = next(filter(None, map(by_start.get, _starts(name))), [])
        if len(named) != 1 and isinstance(item, Question):
            untold.append(item.source)
        yield named[0] if len(named) == 1 else every, item
    if untold and sum(is_long(text.text) for text in texts) != 1:
        cause = f"nothing tells which of the category's {len(texts)} descriptions is the passage, so all are"
        advice = "start each question's name with its description's"
        yield None, Note(f"{listed(untold, 3)}: {cause}; {advice}")


def _starts(name: str) -> list[tuple[str, ...]]:
    """The name's first words and numbers, the most first."""
    words = re.findall(r"[^\W\d_]+|[1-9]\d*", name.casefold())[:MOST_NAME_WORDS]
    return [tuple(words[:count]) for count in range(len(words), 0, -1)]


def _item(element: etree._Element, source: str) -> Item:
    kind = _kind(element)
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
        text = _text(asked, own_format)
        question = new_question(text, options, source=source, number=number_in(_name(element), text))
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
