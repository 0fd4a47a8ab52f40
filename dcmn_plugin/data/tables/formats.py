"""Each file format's rows, with their line numbers. Cells are never turned into numbers or missing values."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.files import read_bytes, read_start, read_text, suffix_of, with_kept_start
from dcmn_plugin.data.tables.workbook import workbook_rows
from dcmn_plugin.data.unread_formats import refuse_unread_format
from dcmn_plugin.data.zips import ZIP_START

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
SEPARATORS = (",", "\t", ";", "|")
PARQUET_START = b"PAR1\x15"

NumberedRows = Iterable[tuple[int, list[Any]]]

csv.field_size_limit(2**31 - 1)  # the default would refuse a passage of 20,000 words


def read_sheets(path: str) -> dict[str, list[Callable[[], NumberedRows]]]:
    """For each sheet, the ways to read it: one, or one for each separator. Only workbooks name sheets."""
    path = with_kept_start(path)
    refuse_unread_format(path, start := read_start(path, 200))
    if suffix_of(path) in (".xlsx", ".xlsm") or start.startswith(ZIP_START):
        return {name: [partial(iter, rows)] for name, rows in workbook_rows(read_bytes(path), path).items()}
    if suffix_of(path) == ".parquet" or start.startswith(PARQUET_START):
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
