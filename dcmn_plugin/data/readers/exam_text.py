import re
from collections.abc import Iterator
from typing import Any

from allennlp.data import DatasetReader

from dcmn_plugin.data.documents.blocks import Block
from dcmn_plugin.data.documents.text import html_blocks, markdown_blocks, text_blocks
from dcmn_plugin.data.documents.word import word_blocks
from dcmn_plugin.data.entries import Detail, Entry, Note, grouped
from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.exams.exam import exam_items
from dcmn_plugin.data.fields.shape import Settings
from dcmn_plugin.data.files import Source, Syntax
from dcmn_plugin.data.passage import Question
from dcmn_plugin.data.readers.passage_reader import LIKELY, POSSIBLE, PassageReader

_OPTION_B = re.compile(r"^[^\S\n]*\*?\(?B[.)]", re.IGNORECASE | re.MULTILINE)
_UNSEEN_KEYS = re.compile(r"answer|correct|score|<script|onclick", re.IGNORECASE)
# What a chat assistant wrote is often saved as plain text.
_MARKDOWN = re.compile(r"^#{2,6} \S|(?<!\S)\*\*\w[^*\n]*\*\*(?!\w)", re.MULTILINE)


@DatasetReader.register("exam_text")
class ExamTextReader(PassageReader):
    """A typed exam, or Aiken: passages, questions, options and keys. See docs/exams.md."""

    suffixes = (".txt", ".docx", ".pdf", ".md", ".markdown", ".html", ".htm")

    def __init__(self, answer_format: str | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.settings = Settings(answer_format=answer_format)

    @classmethod
    def accepts(cls, file: Source) -> float:
        if file.syntax is Syntax.TEXT:
            return LIKELY if _OPTION_B.search(file.opening) else POSSIBLE
        return file.suffix == ".docx" or (file.syntax in (Syntax.ZIP, Syntax.PDF, Syntax.HTML) and POSSIBLE)

    def scan(self, file: Source) -> Iterator[Entry]:
        file.refuse_unread_format()
        blocks, notes = _blocks(file)
        yield Detail("a typed paper")
        yield from notes
        try:
            items = list(exam_items(blocks, file.path, self.settings.answer_format))
        except InputError as error:
            if file.syntax is Syntax.HTML and "<script" in file.text():
                raise InputError(f"{error.cause}; those in a script are not read", error.source) from None
            raise
        yield from grouped(items)
        has_keys = any(isinstance(item, Question) and item.answer is not None for item in items)
        if file.syntax is Syntax.HTML and not has_keys and _UNSEEN_KEYS.search(file.text()):
            yield Note(f"{file}: no key was read, but the page's scripts or hidden parts may hold some")


def _blocks(file: Source) -> tuple[list[Block], list[Note]]:
    if file.syntax is Syntax.ZIP:
        return word_blocks(file.read(), file.path), []
    if file.syntax is Syntax.PDF:
        from dcmn_plugin.data.documents.pdf import pdf_blocks  # slow to import

        return pdf_blocks(file.read(), file.path)
    text = file.text()
    with located(file.path):
        if file.syntax is Syntax.HTML:
            return html_blocks(text), []
        is_markdown = file.suffix in (".md", ".markdown") or _MARKDOWN.search(text)
        return list(markdown_blocks(text)) if is_markdown else text_blocks(text), []
