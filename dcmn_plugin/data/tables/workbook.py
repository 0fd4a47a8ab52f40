"""A workbook's rows. Only cells that hold something are visited: a style may reach a sheet's last row."""

import io
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from dcmn_plugin.data.limits import Unpacking
from dcmn_plugin.data.tables.cells import FormattedCell
from dcmn_plugin.data.zips import opened_zip

# By row and then by column.
Cells = dict[int, dict[int, FormattedCell]]

_MAIN = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
# Other empty columns are left out, or a far cell would widen every row. With no header, these go by place.
_NEAR_COLUMNS = range(1, 7)
# Excel stores a control character, such as the first half of a Windows line break, as _x000D_.
_ESCAPED = re.compile(r"_x(00[01][0-9A-F]|005F)_", re.IGNORECASE)


def workbook_rows(content: bytes, path: str) -> dict[str, Callable[[], Iterator[tuple[int, list[Any]]]]]:
    """For each sheet, what gives its rows. A row ends at its last filled cell."""
    import openpyxl  # slow to import, and few commands need it

    sheets: dict[str, Callable[[], Iterator[tuple[int, list[Any]]]]] = {}
    unpacking = Unpacking(path, len(content))
    with opened_zip(content, path, ".xlsx workbook"):
        # Otherwise openpyxl makes an object for each cell under a link or a merged range.
        for sheet in openpyxl.load_workbook(io.BytesIO(content), read_only=True, keep_links=False).worksheets:
            cells, merged = _cells_and_merged(sheet)
            columns = sorted(set().union(*cells.values()))
            unpacking.add(0, pieces=len(cells) * len(columns))
            _merge(cells, columns, merged)
            sheets[sheet.title] = partial(_rows, cells, sorted({*_NEAR_COLUMNS, *columns}))
    return sheets


def _cells_and_merged(sheet: Any) -> tuple[Cells, list[str]]:
    """`iter_rows` would create every cell in between and gives no merged range, so this uses its parser."""
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet._reader import WorkSheetParser
    from openpyxl.xml.functions import iterparse

    book, merged = sheet.parent, []
    parser = WorkSheetParser(
        None, sheet._shared_strings, True, book.epoch, book._date_formats, book._timedelta_formats
    )
    cells: Cells = defaultdict(dict)
    for _, element in iterparse(sheet._get_source()):
        if element.tag == f"{_MAIN}mergeCell":
            merged.append(element.get("ref"))
        elif element.tag == f"{_MAIN}row":
            for stored, parsed in zip(element, parser.parse_row(element)[1], strict=True):
                cell = ReadOnlyCell(sheet, **parsed)
                # A formula that gives empty text has the type `str`; one that was never calculated has none.
                lacks_result = (
                    cell.value is None and cell.data_type == "n" and stored.find(f"{_MAIN}f") is not None
                )
                if lacks_result or cell.value is not None:
                    cells[cell.row][cell.column] = FormattedCell(
                        cell.coordinate, _unescaped(cell.value), cell.number_format, lacks_result
                    )
            element.clear()
            parser.row_dimensions.clear()
    return cells, merged


def _merge(cells: Cells, columns: list[int], merged: list[str]) -> None:
    """A range hides all but its first cell. A passage merged down its questions' rows belongs to each."""
    from openpyxl.utils import range_boundaries

    rows, repeated = sorted(cells), []
    for left, top, right, bottom in map(range_boundaries, merged):
        left, top = left or 1, top or 1  # a range of whole columns names no rows
        first = cells.get(top, {}).get(left)
        for column in _within(columns, left, right):
            for row in _within(rows, top, bottom):
                if (row, column) != (top, left):
                    cells[row].pop(column, None)
                    repeated += [(row, column, first)] if first and column == left else []
    for row, column, cell in repeated:
        if cells[row]:
            cells[row][column] = cell


def _within(numbers: list[int], first: int, last: int | None) -> list[int]:
    return numbers[bisect_left(numbers, first) : last and bisect_left(numbers, last + 1)]


def _rows(cells: Cells, columns: list[int]) -> Iterator[tuple[int, list[Any]]]:
    for row in filter(cells.get, sorted(cells)):
        yield row, list(map(cells[row].get, _within(columns, 1, max(cells[row]))))


def _unescaped(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return re.sub(r"\r+\n?", "\n", _ESCAPED.sub(lambda match: chr(int(match[1], 16)), value))
