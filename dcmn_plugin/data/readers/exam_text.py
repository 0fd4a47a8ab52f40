import re
from collections.abc import Iterator

from allennlp.data import DatasetReader

from dcmn_plugin.data.documents.word import word_paragraphs
from dcmn_plugin.data.entries import Entry, Note, grouped
from dcmn_plugin.data.exams.exam import exam_items
from dcmn_plugin.data.files import read_bytes, read_start, read_text, suffix_of, with_kept_start
from dcmn_plugin.data.readers.passage_reader import PassageReader
from dcmn_plugin.data.unread_formats import refuse_unread_format
from dcmn_plugin.data.zips import ZIP_START


@DatasetReader.register("exam_text")
class ExamTextReader(PassageReader):
    """A typed paper, or Aiken: passages, questions, lettered options and keys. See docs/readers.md."""

    suffixes = (".txt", ".docx")

    def scan(self, path: str) -> Iterator[Entry]:
        path = with_kept_start(path)
        refuse_unread_format(path, start := read_start(path, 200))
        if suffix_of(path) == ".docx" or start.startswith(ZIP_START):
            paragraphs = word_paragraphs(read_bytes(path), path)
        else:
            paragraphs = re.split(r"(?<!\r)\r*\n|\r", read_text(path))
        yield Note("a typed paper")
        yield from grouped(exam_items(paragraphs, path))
