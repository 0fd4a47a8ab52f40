"""Finds a table's header, whatever stands above it, and reads cells by column name."""

import logging
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.tables.cells import cell_text, is_blank
from dcmn_plugin.data.tables.formats import NumberedRows, read_sheets

logger = logging.getLogger(__name__)

ROWS_ABOVE_HEADER = 50


def column_key(name: str) -> str:
    """`Option A`, `option_a` and `OptionA` name one column."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


@dataclass(frozen=True)
class TableRow:
    columns: list[str]
    cells: list[Any]
    source: str

    def value(self, name: str) -> Any:
        """The cell as stored, or None if the table has no such column."""
        key = column_key(name)
        if not key or key not in self.columns:
            return None
        if self.columns.count(key) > 1:
            raise InputError(f'the header has several columns named "{name}"')
        if self.columns.index(key) >= len(self.cells):
            raise InputError(f"the row has {len(self.cells)} cells and the header has {len(self.columns)}")
        return self.cells[self.columns.index(key)]

    def text(self, name: str) -> str:
        return cell_text(self.value(name))


@dataclass(frozen=True)
class Table:
    """`columns` holds the `column_key` of each name in `header`. `source` is where the header stands."""

    header: list[str]
    columns: list[str]
    rows: Iterator[TableRow]
    source: str

    def has(self, name: str) -> bool:
        return column_key(name) in self.columns


def read_tables(
    path: str, required: Sequence[str], advice: str = "", sheet: str | None = None
) -> Iterator[Table]:
    """A table for each sheet that has a row with the `required` column names, or just for `sheet`."""
    sheets = read_sheets(path)
    if sheet is not None and "" not in sheets:
        if sheet not in sheets:
            raise InputError(f"there is no sheet {sheet!r}; the sheets are {', '.join(sheets)}", path)
        sheets = {sheet: sheets[sheet]}
    wanted = set(map(column_key, required))
    tables = []
    for name, readings in sheets.items():
        suffix = f" (sheet {name})" if len(sheets) > 1 else ""
        if table := _most_like(wanted, readings, f"{_literal(path)}:{{}}{_literal(suffix)}".format):
            tables.append((table, [each for each in required if not table.has(each)]))
    for table, missing in sorted(tables, key=lambda found: len(found[1])):
        if missing:
            cause = f"no column named {', '.join(missing)} among: {', '.join(table.header):.300}{advice}"
            # Beside a whole table, a sheet with none of its columns is a cover or notes.
            if len(missing) < len(required) or all(lacking for _, lacking in tables):
                raise InputError(cause, table.source)
            logger.warning("%s: skipped, with %s", table.source, cause)
    yield from (table for table, missing in tables if not missing)


def _literal(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _most_like(
    wanted: set[str], readings: list[Callable[[], NumberedRows]], source: Callable[[int], str]
) -> Table | None:
    """The header settles the separator too: under the right one, a row splits into the wanted names."""
    best, best_rank, errors = None, (-1, -1), []
    for read in readings:
        try:
            for line, cells in islice(_filled(read()), ROWS_ABOVE_HEADER + 1):
                header = list(map(_name, cells))
                found = len(wanted.intersection(map(column_key, header)))
                if found == len(wanted):
                    return _table(header, read, line, source)
                if (rank := (found, sum(map(bool, header)) > 1)) > best_rank:
                    best, best_rank = _table(header, read, line, source), rank
        except InputError as error:
            errors.append(error)
    if best is None and errors:
        raise errors[0]
    return best


def _name(cell: Any) -> str:
    with suppress(InputError):  # a title may hold anything
        return cell_text(cell).strip()
    return ""


def _filled(rows: NumberedRows) -> Iterator[tuple[int, list[Any]]]:
    return ((line, cells) for line, cells in rows if not all(map(is_blank, cells)))


def _table(
    header: list[str], read: Callable[[], NumberedRows], header_line: int, source: Callable[[int], str]
) -> Table:
    columns = list(map(column_key, header))
    width = max((index + 1 for index, name in enumerate(header) if name), default=0)

    def rows() -> Iterator[TableRow]:
        for line, cells in _filled(read()):
            # Tables that were joined end to end repeat their header.
            if line <= header_line or list(map(_name, cells)) == header:
                continue
            if not all(map(is_blank, cells[width:])):
                cause = "the row has text past the header's last column; name that column, or put "
                raise InputError(
                    cause + "quotation marks around a cell that holds the separator", source(line)
                )
            yield TableRow(columns, cells, source(line))

    return Table([name for name in header if name], columns, rows(), source(header_line))
