"""Each file format's rows, with their line numbers. Cells are never turned into numbers or missing values."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import PurePath
from typing import Any
from zipfile import BadZipFile

from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.files import read_bytes, read_text
from dcmn_plugin.data.tables.cells import FormattedCell

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
SEPARATORS = (",", "\t", ";", "|")
_OTHER_SPREADSHEETS = (".xls", ".xlsb", ".ods", ".numbers")

NumberedRows = Iterable[tuple[int, list[Any]]]

csv.field_size_limit(2**31 - 1)  # the default would refuse a passage of 20,000 words


def read_sheets(path: str) -> dict[str, list[Callable[[], NumberedRows]]]:
    """For each sheet, the ways to read it: one, or one for each separator. Only workbooks name sheets."""
    suffix = PurePath(path).suffix.lower()
    if suffix in _OTHER_SPREADSHEETS:
        raise InputError(f"{suffix} files are not read; save this one as .xlsx or .csv", path)
    if suffix in (".xlsx", ".xlsm"):
        return {name: [partial(iter, rows)] for name, rows in _workbook(path).items()}
    if suffix == ".parquet":
        return {"": [partial(_parquet, path)]}
    text = read_text(path)
    return {"": [partial(_separated, text, separator, path) for separator in SEPARATORS]}


def _separated(text: str, separator: str, path: str) -> Iterator[tuple[int, list[str]]]:
    rows = csv.reader(
        io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=True
    )
    first_line = 1
    try:
        for cells in rows:
            yield first_line, cells
            first_line = rows.line_num + 1
    except csv.Error as error:
        cause = f'a cell that starts with " must end with one, and double any inside it ({error})'
        raise InputError(cause, f"{path}:{first_line}") from None


def _parquet(path: str) -> Iterator[tuple[int, list[Any]]]:
    """Rows are numbered as in a spreadsheet, where the column names are line 1."""
    import pyarrow.parquet  # slow to import, and few commands need it

    try:
        table = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(read_bytes(path))).read()
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"not a whole Parquet file: {error}", path) from None
    yield 1, table.column_names
    yield from enumerate(map(list, zip(*(column.to_pylist() for column in table.columns), strict=True)), 2)


def _workbook(path: str) -> dict[str, NumberedRows]:
    import openpyxl  # as pyarrow

    content = read_bytes(path)
    try:
        results, formulas = (
            openpyxl.load_workbook(io.BytesIO(content), data_only=each) for each in (True, False)
        )
    except (BadZipFile, KeyError, ValueError, SyntaxError, OSError) as error:
        raise InputError(f"not a whole .xlsx workbook: {error}", path) from None
    return {sheet.title: _sheet_rows(sheet, formulas[sheet.title]) for sheet in results.worksheets}


def _sheet_rows(sheet: Any, formulas: Any) -> NumberedRows:
    rows = [
        [
            FormattedCell(cell.coordinate, cell.value, cell.number_format, _lacks_result(cell, formulas))
            for cell in row
        ]
        for row in sheet.iter_rows()
    ]
    # A passage merged down the rows of its questions belongs to each of them.
    for merged in sheet.merged_cells.ranges:
        for row in rows[merged.min_row : merged.max_row]:
            row[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
    return list(enumerate(rows, 1))


def _lacks_result(cell: Any, formulas: Any) -> bool:
    """A formula that gives empty text has the type `str`; one that was never calculated has none."""
    return cell.value is None and cell.data_type == "n" and formulas[cell.coordinate].data_type == "f"
