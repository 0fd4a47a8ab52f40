"""A Word paper with its answer key. Each paragraph's style says what it is, so text reads back as text."""

import io
import re
from collections.abc import Iterator, Sequence
from itertools import count

from allennlp.data import DatasetReader
from more_itertools import split_before

from dcmn_plugin.data.compressed import opened_zip
from dcmn_plugin.data.entries import Detail, Entry, attempted
from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.fields.keys import declared_key, keyed
from dcmn_plugin.data.files import Source, Syntax
from dcmn_plugin.data.markup import parse_xml, tag_of
from dcmn_plugin.data.passage import Passage, Question
from dcmn_plugin.data.readers.passage_reader import PassageReader
from dcmn_plugin.data.records import letter

# Each style's initial stands for it in `_LAYOUT`.
TITLE, HEADING, PASSAGE, QUESTION, OPTION, ANSWERS, KEY = _STYLES = tuple(
    f"Test{name}" for name in ("Title", "Heading", "Passage", "Question", "Option", "Answers", "Key")
)
_LAYOUT = re.compile(r"T?(?:HP*(?:QO+)+)+(?:AK+)?")
_NO_KEY = "\u2014"
_CHARACTERS = {"tab": "\t", "br": "\n"}
# What plain paragraphs are made of, also after Word has saved them.
_PLAIN = {"p", "pPr", "pStyle", "r", "rPr", "t", "tab", "br", "lang", "rFonts", "noProof", "proofErr"}
_PLAIN |= {"bookmarkStart", "bookmarkEnd", "lastRenderedPageBreak"}


def paper(passages: Sequence[Passage], title: str) -> bytes:
    import docx  # slow to import, and few commands need it
    from docx.enum.style import WD_STYLE_TYPE
    from docx.shared import Pt

    document = docx.Document()
    properties = document.core_properties
    properties.title, properties.author, properties.comments = title[:255], "", ""
    bases = {TITLE: "Title", HEADING: "Heading 2", ANSWERS: "Heading 1"}
    for name in _STYLES:
        style = document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.base_style, look = document.styles[bases.get(name, "Normal")], style.paragraph_format
        look.page_break_before = name == ANSWERS
        if name in (QUESTION, OPTION, KEY):
            look.space_before, look.space_after = Pt(10 * (name == QUESTION)), Pt(2)
            look.left_indent, look.first_line_indent = Pt(56 if name == OPTION else 28), Pt(-28)
            look.keep_with_next = name == QUESTION
    end = document.add_paragraph()  # to add at the end, python-docx searches the whole body each time
    for name, text in _paragraphs(passages, title):
        end.insert_paragraph_before(text)._p.style = name
    document.element.body.remove(end._p)
    document.save(file := io.BytesIO())
    return file.getvalue()


def _paragraphs(passages: Sequence[Passage], title: str) -> Iterator[tuple[str, str]]:
    yield TITLE, title
    keys, places, texts = [], count(1), count(1)
    for previous, passage in zip([None, *passages], passages, strict=False):
        if passage.text or previous is None or previous.text:
            yield HEADING, f"Passage {next(texts)}" if passage.text else "Questions"
        yield from ((PASSAGE, text) for text in passage.text.split("\n\n") if passage.text)
        for question, place in zip(passage.questions, places, strict=False):
            number = " ".join((question.number or str(place)).split())
            yield QUESTION, f"{number}.\t{question.text}"
            yield from ((OPTION, f"{letter(at)}.\t{text}") for at, text in enumerate(question.options))
            keys.append(f"{number}.\t{_NO_KEY if question.answer is None else letter(question.answer)}")
    if any(question.answer is not None for passage in passages for question in passage.questions):
        yield ANSWERS, "Answer key"
        yield from ((KEY, key) for key in keys)


@DatasetReader.register("converted_paper")
class ConvertedPaperReader(PassageReader):
    """Reads what `paper` wrote. One that has been edited out of its styles is left to `exam_text`."""

    suffixes = (".docx",)

    @classmethod
    def accepts(cls, file: Source) -> float:
        is_ours = file.syntax is Syntax.ZIP and isinstance(attempted(_styled_passages, file), list)
        return 2 * is_ours  # above `exam_text`, which is sure of every Word file

    def scan(self, file: Source) -> Iterator[Entry]:
        yield Detail("a paper that we wrote, read by its styles")
        yield from _styled_passages(file)


def _styled_passages(file: Source) -> list[Passage]:
    paragraphs = list(_styled_paragraphs(file))
    if not _LAYOUT.fullmatch("".join(style.removeprefix("Test")[0] for style, _, _ in paragraphs)):
        raise _edited(file.path)
    keys = [text for style, text, _ in reversed(paragraphs) if style == KEY]
    if keys and len(keys) != sum(style == QUESTION for style, _, _ in paragraphs):
        raise _edited(file.path)
    passages = []
    body = (each for each in paragraphs if each[0] not in (TITLE, ANSWERS, KEY))
    for section in split_before(body, lambda each: each[0] == HEADING):
        (heading, *texts), *asked = split_before(section, lambda each: each[0] == QUESTION)
        questions = tuple(_question(each, keys.pop() if keys else None) for each in asked)
        passages.append(Passage("\n\n".join(text for _, text, _ in texts), questions, source=heading[2]))
    return passages


def _question(paragraphs: list[tuple[str, str, str]], listed_key: str | None) -> Question:
    source = paragraphs[0][2]
    (number, *letters), tabs, (text, *options) = zip(
        *(each.partition(".\t") for _, each, _ in paragraphs), strict=True
    )
    key_number, _, key = (listed_key or f"{number}.\t{_NO_KEY}").partition(".\t")
    if not all(tabs) or letters != list(map(letter, range(len(letters)))) or key_number != number:
        raise _edited(source)
    with located(source):
        labels = tuple(map(str.lower, letters))
        question = Question(text, tuple(options), source=source, labels=labels, number=number)
    return keyed(question, None if key == _NO_KEY else declared_key(key, question, "letter"))


def _styled_paragraphs(file: Source) -> Iterator[tuple[str, str, str]]:
    """Each one's style, text and place."""
    with opened_zip(file.read(), file.path, ".docx document") as package:
        if QUESTION.encode() not in package.read("word/styles.xml"):
            raise _edited(file.path)
        content = package.read("word/document.xml")
    for place, element in enumerate(parse_xml(content, file.path).iterfind("{*}body/*"), 1):
        if tag_of(element) in ("sectPr", "bookmarkEnd"):
            continue
        style = "".join(value for each in element.iter("{*}pStyle") for value in each.values())
        pieces = element.iter("{*}t", "{*}tab", "{*}br")
        text = "".join(_CHARACTERS.get(tag_of(each), each.text or "") for each in pieces)
        if not _PLAIN.issuperset(map(tag_of, element.iter())) or (text and style not in _STYLES):
            raise _edited(f"{file.path}:{place}")
        if text or style == PASSAGE:
            yield style, text, f"{file.path}:{place}"


def _edited(source: str) -> InputError:
    return InputError("the paper is not laid out in the styles that we write", source)
