"""Each file format's rows, numbered as a spreadsheet shows them. Text never becomes a number or a null."""

import csv
import html
import io
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from dcmn_plugin.data.compressed import opened_zip
from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.files import Source, Syntax
from dcmn_plugin.data.limits import Unpacking
from dcmn_plugin.data.markup import html_text
from dcmn_plugin.data.tables.cells import FormattedCell

SEPARATORS = (",", "\t", ";", "|")

NumberedRows = Iterable[tuple[int, list[Any]]]

csv.field_size_limit(2**31 - 1)  # the default would refuse a passage of 20,000 words
# A sheet's cells, by row and then by column.
Cells = dict[int, dict[int, FormattedCell]]

_MAIN = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
# Other empty columns are left out, or a far cell would widen every row. With no header, these go by place.
_NEAR_COLUMNS = range(1, 7)
# Excel stores a control character, such as the first half of a Windows line break, as _x000D_.
_ESCAPED = re.compile(r"_x(00[01][0-9A-F]|005F)_", re.IGNORECASE)


def read_sheets(file: Source) -> dict[str, list[Callable[[], NumberedRows]]]:
    """For each sheet, the ways to read it: one, or one for each separator. Only workbooks name sheets."""
    file.refuse_unread_format()
    if file.syntax is Syntax.ZIP:
        return {name: [rows] for name, rows in workbook_rows(file.read(), file.path).items()}
    if file.syntax is Syntax.PARQUET:
        return {"": [partial(_parquet, file.read(), file.path)]}
    text = file.text().encode()  # a StringIO would take four bytes for each character
    return {"": [partial(_separated, text, separator, file.path) for separator in SEPARATORS]}


def _separated(text: bytes, separator: str, path: str) -> Iterator[tuple[int, list[str]]]:
    rows = csv.reader(
        io.TextIOWrapper(io.BytesIO(text), "utf-8"), delimiter=separator, skipinitialspace=True, strict=True
    )
    number = 0
    try:
        for number, cells in enumerate(rows, 1):
            yield number, cells
    except csv.Error as error:
        cause = f'a cell that starts with " must end with one, and double any inside it ({error})'
        raise InputError(cause, f"{path}:{number + 1}") from None


def _parquet(content: bytes, path: str) -> Iterator[tuple[int, list[Any]]]:
    """Rows are numbered as in a spreadsheet, where the column names are row 1."""
    import pyarrow.parquet  # slow to import, and few commands need it

    opened = partial(pyarrow.parquet.ParquetFile, pyarrow.BufferReader(content))
    try:
        _measure_parquet(opened, path, len(content))
        yield 1, opened().schema_arrow.names
        batches = ([column.to_pylist() for column in batch.columns] for batch in opened().iter_batches(1000))
        yield from enumerate((list(row) for batch in batches for row in zip(*batch, strict=True)), 2)
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"not a whole Parquet file: {error}", path) from None


def _measure_parquet(opened: Callable[..., Any], path: str, packed: int) -> None:
    """Parquet stores a repeated text once, and it is measured here without being repeated."""
    metadata, stated, found = opened().metadata, Unpacking(path, packed), Unpacking(path, packed)
    widths = [column.length for column in metadata.schema]
    for group in range(metadata.num_row_groups):
        columns = list(map(metadata.row_group(group).column, range(metadata.num_columns)))
        for column, width in zip(columns, widths, strict=True):
            stated.add(max(column.total_uncompressed_size, width * column.num_values), column.num_values)
        # Arrow cannot keep these encodings' texts apart from their repeats, so it gets a few rows at a time.
        kept = [
            at
            for at, column in enumerate(columns)
            if not any("BYTE_ARRAY" in each for each in column.encodings)
        ]
        rows = 2**16 if len(kept) == len(columns) else 16
        for batch in opened(metadata=metadata, read_dictionary=kept).iter_batches(rows, [group]):
            found.add(sum(map(_repeated_size, batch.columns)))


def _repeated_size(array: Any) -> int:
    import pyarrow.compute

    if pyarrow.types.is_dictionary(array.type):
        return pyarrow.compute.binary_length(array.dictionary).take(array.indices).sum().as_py() or 0
    if pyarrow.types.is_struct(array.type):
        return sum(map(_repeated_size, array.flatten()))
    return _repeated_size(array.values) if pyarrow.types.is_nested(array.type) else array.nbytes


def workbook_rows(content: bytes, path: str) -> dict[str, Callable[[], Iterator[tuple[int, list[Any]]]]]:
    """For each sheet, what gives its rows. Only filled cells are visited: a style may reach the last row."""
    import openpyxl  # slow to import, and few commands need it

    sheets: dict[str, Callable[[], Iterator[tuple[int, list[Any]]]]] = {}
    unpacking = Unpacking(path, len(content))
    with opened_zip(content, path, ".xlsx workbook"):
        # Otherwise openpyxl makes an object for each cell under a link or a merged range.
        for sheet in openpyxl.load_workbook(
            io.BytesIO(content), read_only=True, keep_links=False, rich_text=True
        ).worksheets:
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
            parser.rich_text = element.find(f".//{_MAIN}vertAlign") is not None
            is_hidden = sheet.sheet_state != "visible" or element.get("hidden") in ("1", "true")
            for stored, parsed in zip(element, parser.parse_row(element)[1], strict=True):
                cell = ReadOnlyCell(sheet, **parsed)
                # A formula that gives empty text has the type `str`; one that was never calculated has none.
                lacks_result = (
                    cell.value is None and cell.data_type == "n" and stored.find(f"{_MAIN}f") is not None
                )
                if lacks_result or cell.value is not None:
                    cells[cell.row][cell.column] = FormattedCell(
                        cell.coordinate, _unescaped(cell.value), cell.number_format, lacks_result, is_hidden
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


def _run_text(run: Any) -> str:
    height = run.font.vertAlign if hasattr(run, "font") else ""
    tag = {"superscript": "sup", "subscript": "sub"}.get(height)
    return html_text(f"<{tag}>{html.escape(str(run))}</{tag}>") if tag else str(run)


def _unescaped(value: Any) -> Any:
    if isinstance(value, list):  # runs of text, each with its own font
        value = "".join(map(_run_text, value))
    if not isinstance(value, str):
        return value
    return re.sub(r"\r+\n?", "\n", _ESCAPED.sub(lambda match: chr(int(match[1], 16)), value))
