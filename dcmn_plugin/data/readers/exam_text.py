import re
from collections.abc import Iterator
from typing import Any

from allennlp.data import DatasetReader

from dcmn_plugin.data.documents.word import word_paragraphs
from dcmn_plugin.data.entries import Detail, Entry, grouped
from dcmn_plugin.data.exams.exam import exam_items
from dcmn_plugin.data.fields.shape import Settings
from dcmn_plugin.data.files import Source, Syntax
from dcmn_plugin.data.readers.passage_reader import LIKELY, POSSIBLE, PassageReader

_OPTION_B = re.compile(r"^[^\S\n]*\*?\(?B[.)]", re.IGNORECASE | re.MULTILINE)


@DatasetReader.register("exam_text")
class ExamTextReader(PassageReader):
    """A typed exam, or Aiken: passages, questions, lettered options and keys. See docs/readers.md."""

    suffixes = (".txt", ".docx")

    def __init__(self, answer_format: str | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.settings = Settings(answer_format=answer_format)

    @classmethod
    def accepts(cls, file: Source) -> float:
        if file.syntax is Syntax.TEXT:
            return LIKELY if _OPTION_B.search(file.opening) else POSSIBLE
        return file.suffix == ".docx" or (file.syntax is Syntax.ZIP and POSSIBLE)

    def scan(self, file: Source) -> Iterator[Entry]:
        file.refuse_unread_format()
        if file.syntax is Syntax.ZIP:
            paragraphs = word_paragraphs(file.read(), file.path)
        else:
            paragraphs = re.split(r"(?<!\r)\r*\n|\r", file.text())
        yield Detail("a typed paper")
        yield from grouped(exam_items(paragraphs, file.path, self.settings.answer_format))
