import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from allennlp.data import DatasetReader

from dcmn_plugin.data.entries import Detail, Entry, Note, Skipped, faults_of
from dcmn_plugin.data.fields.doubts import checked_rows, with_doubts
from dcmn_plugin.data.fields.key_column import with_keys
from dcmn_plugin.data.fields.plain_rows import is_plain, plain_passages
from dcmn_plugin.data.fields.rows import QuestionSheet, question_sheets, row_drafts
from dcmn_plugin.data.fields.shape import Settings
from dcmn_plugin.data.files import Source, Syntax
from dcmn_plugin.data.passage import Passage
from dcmn_plugin.data.readers.passage_reader import LIKELY, POSSIBLE, PassageReader
from dcmn_plugin.data.tables import TABLE_SUFFIXES


@DatasetReader.register("multiple_choice_table")
class MultipleChoiceTableReader(PassageReader):
    """A question on each row of a CSV, TSV, xlsx or Parquet file. docs/tables.md has the arguments.

    Neighbouring rows with one passage, and one `id` if there is that column, become one `Passage`.
    """

    suffixes = TABLE_SUFFIXES

    def __init__(
        self,
        columns: dict[str, Any] | None = None,
        answer_format: str | None = None,
        sheet: str | None = None,
        repeat_passage: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.settings = Settings(dict(columns or {}), answer_format, sheet, repeat_passage)

    @classmethod
    def accepts(cls, file: Source) -> float:
        if file.syntax is Syntax.TEXT:
            has_header = "question" in file.first_line.lower() and re.search(
                r"[\t,;|].*[\t,;|]", file.first_line
            )
            return LIKELY if has_header else POSSIBLE
        return file.syntax in (Syntax.CSV, Syntax.ZIP, Syntax.PARQUET) and LIKELY

    def scan(self, file: Source) -> Iterator[Entry]:
        for sheet in question_sheets(file, self.settings):
            if isinstance(sheet, Note):
                yield sheet
                continue
            yield Detail("a table" if sheet.has_header else "a table with no header, read as MMLU's")
            notes: list[Note] = []
            rows = checked_rows(sheet.table, sheet.shape.used, notes)
            yield from self._joined(self._rows(replace(sheet, table=replace(sheet.table, rows=rows))))
            yield from notes

    def _rows(self, sheet: QuestionSheet) -> Iterator[Entry]:
        if is_plain(sheet.table.names):
            yield from plain_passages(sheet.table)
            return
        if sheet.passages:
            yield Detail("passages on their own sheet")
        answer_format = self.settings.answer_format or (None if sheet.has_header else "letter")
        settings = replace(self.settings, answer_format=answer_format)
        drafts = row_drafts(sheet, self.settings.repeat_passage)
        yield from with_doubts(with_keys(drafts, settings, one_by_one=False), settings)

    def _joined(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        rows: list[Passage] = []
        for entry in entries:
            if isinstance(entry, Passage) and entry.text and not faults_of(entry, self.keep_bad_keys):
                rows.append(entry)
                continue
            if not isinstance(entry, Detail | Note | Skipped):
                yield from _by_passage(rows)
                rows = []
            yield entry
        yield from _by_passage(rows)


def _by_passage(rows: list[Passage]) -> Iterator[Passage]:
    for _, group in groupby(rows, lambda row: (row.text.strip(), row.id)):
        same = list(group)
        yield replace(same[0], questions=tuple(row.questions[0] for row in same))
