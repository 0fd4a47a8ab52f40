import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, groupby
from string import ascii_lowercase
from typing import Any

from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader
from more_itertools import rstrip, take

from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.passage import Passage, Question
from dcmn_plugin.data.readers.passage_reader import PassageReader
from dcmn_plugin.data.tables import TABLE_SUFFIXES, Table, TableRow, column_key, read_tables
from dcmn_plugin.data.tables.answers import ANSWER_FORMATS, AnswerCell, answer_indices
from dcmn_plugin.data.tables.cells import cell_text

logger = logging.getLogger(__name__)

FIELDS = ("passage", "question", "options", "answer", "id", "type")
_OPTION_COLUMN = re.compile(r"option([a-z]|\d{1,3})")
_ADVICE = "; to read other names, set the reader's columns"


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
        if answer_format is not None and answer_format not in ANSWER_FORMATS:
            raise ConfigurationError(
                f"answer_format is one of {', '.join(ANSWER_FORMATS)}, not {answer_format!r}"
            )
        self._mapped = _checked_mapping(columns or {})
        self._answer_format = answer_format
        self._sheet = sheet
        self._repeat_passage = repeat_passage

    def read_file(self, path: str) -> Iterator[Passage]:
        required = [self._column(field) for field in ("passage", "question") if self._column(field)]
        for table in read_tables(path, required + self._mapped.get("options", []), _ADVICE, self._sheet):
            for _, group in groupby(self._one_per_row(table), lambda row: (row.text.strip(), row.id)):
                rows = list(group)
                yield replace(rows[0], questions=tuple(row.questions[0] for row in rows))

    def _column(self, field: str) -> str:
        return self._mapped.get(field, field) or ""

    def _one_per_row(self, table: Table) -> list[Passage]:
        for field in ("answer", "id", "type"):
            if self._mapped.get(field) and not table.has(self._mapped[field]):
                logger.warning(
                    "%s: there is no column %s for the %s", table.source, self._mapped[field], field
                )
        option_columns = self._mapped.get("options") or self._option_columns(table)
        passages: list[Passage] = []
        answers = []
        for row in table.rows:
            with located(row.source):
                passages.append(self._passage(row, option_columns, passages[-1] if passages else None))
                answer = row.text(self._column("answer")).strip()
            answers.append(AnswerCell(answer, passages[-1].questions[0].options, row.source))
        return [
            replace(passage, questions=(replace(passage.questions[0], answer=key),))
            for passage, key in zip(passages, answer_indices(answers, self._answer_format), strict=True)
        ]

    def _option_columns(self, table: Table) -> list[str]:
        """`option_a`, `option_b` and so on, or the same with numbers, in that order wherever they stand."""
        renamed = {column_key(field): name for field, name in self._mapped.items()}
        names = {key: key for key in table.columns} | renamed
        labelled = {match[1]: name for key, name in names.items() if (match := _OPTION_COLUMN.fullmatch(key))}
        if "r" not in labelled:  # until there is an option R, `options` is a plural
            labelled.pop("s", None)
        if not labelled and table.has("options"):
            return ["options"]
        orders = [take(len(labelled), labels) for labels in (ascii_lowercase, _numerals(0), _numerals(1))]
        in_order = next((labels for labels in orders if set(labels) == labelled.keys()), [])
        if len(in_order) < 2 or not all(map(table.has, labelled.values())):
            cause = "expected the columns option_a, option_b and so on, with none left out, among: "
            raise InputError(cause + ", ".join(table.header) + _ADVICE, table.source)
        return [labelled[label] for label in in_order]

    def _passage(self, row: TableRow, option_columns: list[str], above: Passage | None) -> Passage:
        text = row.text(self._column("passage"))
        if not text and not (self._repeat_passage and above):
            raise InputError("the passage is empty; if it is the one above, set the reader's repeat_passage")
        asked, kind, row_id = (row.text(self._column(field)).strip() for field in ("question", "type", "id"))
        question = Question(asked, _options(row, option_columns), type=kind or None)
        if not text and above:
            return replace(above, questions=(question,), id=row_id or above.id, source=row.source)
        return Passage(text, (question,), row_id or None, source=row.source)


def _numerals(first: int) -> Iterator[str]:
    return map(str, count(first))


def _options(row: TableRow, columns: list[str]) -> tuple[str, ...]:
    cells = [row.value(name) for name in columns]
    if len(cells) == 1:
        if not isinstance(cells[0], list):
            raise InputError(f"one column can hold all the options only as a Parquet list{_ADVICE}")
        cells = cells[0]
    options = tuple(rstrip((cell_text(cell).strip() for cell in cells), lambda option: not option))
    if "" in options:
        raise InputError(f"option {options.index('') + 1} is empty, but a later one is not")
    return options


def _checked_mapping(columns: dict[str, Any]) -> dict[str, Any]:
    mapped = dict(columns)
    if isinstance(mapped.get("options"), str):
        mapped["options"] = [mapped["options"]]
    for field, names in mapped.items():
        if field not in FIELDS and not _OPTION_COLUMN.fullmatch(column_key(field)):
            raise ConfigurationError(f"columns maps {', '.join(FIELDS)} and option_a onwards, not {field!r}")
        may_be_absent = names is None and field in FIELDS and field not in ("passage", "options")
        listed = names if field == "options" and isinstance(names, list) else [names]
        if not may_be_absent and not all(isinstance(name, str) and column_key(name) for name in listed):
            raise ConfigurationError(f"columns.{field} must name a column in quotes, not {names!r}")
    return mapped
