"""Finds a table's header, whatever stands above it, and reads cells by column name."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from operator import eq
from typing import Any

from more_itertools import map_reduce

from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.files import Source
from dcmn_plugin.data.tables.cells import cell_text, is_blank, shown_text
from dcmn_plugin.data.tables.formats import NumberedRows, read_sheets

ROWS_ABOVE_HEADER = 50
_PAST_THE_HEADER = (
    "the row has text past the header's last column; name that column, or put quotation marks around a cell "
    "that holds the separator"
)


def column_key(name: str) -> str:
    """`Option A`, `option_a` and `OptionA` name one column."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


@dataclass(frozen=True)
class TableRow:
    columns: list[str]
    cells: list[Any]
    source: str
    # Why none of the row's cells can be trusted.
    fault: str
    # The places of the `columns`, which a table works out once for all its rows.
    places: dict[str, list[int]]

    @property
    def filled(self) -> int:
        return sum(not is_blank(cell) for cell in self.cells)

    def at(self, place: int) -> Any:
        if self.fault:
            raise InputError(self.fault)
        if place >= len(self.cells):
            raise InputError(f"the row has {len(self.cells)} cells and the header has {len(self.columns)}")
        return self.cells[place]

    def shown(self, place: int) -> str:
        """For telling what kind of table this is. It never raises."""
        return shown_text(self.cells[place]) if place < len(self.cells) else ""

    def text(self, name: str) -> str:
        """Empty if the table has no such column."""
        key = column_key(name)
        if not key or not (places := self.places.get(key)):
            return ""
        if len(places) > 1:
            raise InputError(f'the header has several columns named "{name}"')
        return cell_text(self.at(places[0]))


@dataclass(frozen=True)
class Table:
    """`names` has each column's heading, `header` those that are not empty, and `columns` their `column_key`.

    `source` is where the header stands.
    """

    header: list[str]
    columns: list[str]
    rows: Iterator[TableRow]
    source: str
    names: list[str]

    def has(self, name: str) -> bool:
        return column_key(name) in self.columns


@dataclass(frozen=True)
class Sheet:
    """`splittings` each give its rows: there is one, or one for each separator."""

    splittings: list[Callable[[], NumberedRows]]
    path: str
    # Such as " (sheet Two)".
    place: str
    is_workbook: bool
    is_chosen: bool

    def table(self, likeness: Callable[[list[str]], tuple[bool, int]]) -> Table | None:
        """Under the first row that is a whole header, or else the most like one. `likeness` gives both.

        The header settles the separator too: under the right one, a row splits into the wanted names.
        """
        best, best_rank, errors = None, (-1, -1), []
        for read in self.splittings:
            try:
                for line, cells in islice(_filled(read()), ROWS_ABOVE_HEADER + 1):
                    header = list(map(shown_text, cells))
                    is_whole, found = likeness(header)
                    if is_whole:
                        return self._under(header, read, line)
                    if (rank := (found, sum(map(bool, header)) > 1)) > best_rank:
                        best, best_rank = self._under(header, read, line), rank
            except InputError as error:
                errors.append(error)
        if best is None and errors:
            raise errors[0]
        return best

    def tables_under(self, header: list[str]) -> Iterator[Table]:
        """For a sheet that has no header: all its rows, for each way to read it."""
        return (self._under(header, read, 0) for read in self.splittings)

    def _under(self, header: list[str], read: Callable[[], NumberedRows], header_line: int) -> Table:
        columns = list(map(column_key, header))
        places = map_reduce(range(len(columns)), columns.__getitem__)
        width = max((index + 1 for index, name in enumerate(header) if name), default=0)

        def rows() -> Iterator[TableRow]:
            for line, cells in _filled(read()):
                # Tables that were joined end to end repeat their header.
                if line <= header_line or (
                    len(cells) == len(header) and all(map(eq, map(shown_text, cells), header))
                ):
                    continue
                padding = [None] * (width - len(cells)) if self.is_workbook else []
                fault = "" if all(map(is_blank, cells[width:])) else _PAST_THE_HEADER
                yield TableRow(columns, cells + padding, f"{self.path}:{line}{self.place}", fault, places)

        source = f"{self.path}:{max(header_line, 1)}{self.place}"
        return Table([name for name in header if name], columns, rows(), source, header)


def sheets_of(file: Source, chosen: str | None = None) -> list[Sheet]:
    sheets, path = read_sheets(file), file.path
    if "" in sheets:
        return [Sheet(sheets[""], path, "", is_workbook=False, is_chosen=True)]
    if chosen is not None and chosen not in sheets:
        raise InputError(f"there is no sheet {chosen!r}; the sheets are {', '.join(sheets)}", path)
    is_named = {name: len(sheets) > 1 and name != chosen for name in sheets}
    return [
        Sheet(splittings, path, f" (sheet {name})" * is_named[name], True, chosen in (None, name))
        for name, splittings in sheets.items()
    ]


def _filled(rows: NumberedRows) -> Iterator[tuple[int, list[Any]]]:
    return ((line, cells) for line, cells in rows if not all(map(is_blank, cells)))
