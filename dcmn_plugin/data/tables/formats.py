"""Each file format's rows, with their line numbers. Cells are never turned into numbers or missing values."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.files import read_bytes, read_start, read_text, suffix_of, with_kept_start
from dcmn_plugin.data.limits import Unpacking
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
        return {name: [rows] for name, rows in workbook_rows(read_bytes(path), path).items()}
    if suffix_of(path) == ".parquet" or start.startswith(PARQUET_START):
        return {"": [partial(_parquet, read_bytes(path), path)]}
    text = read_text(path).encode()  # a StringIO would take four bytes for each character
    return {"": [partial(_separated, text, separator, path) for separator in SEPARATORS]}


def _separated(text: bytes, separator: str, path: str) -> Iterator[tuple[int, list[str]]]:
    rows = csv.reader(
        io.TextIOWrapper(io.BytesIO(text), "utf-8"), delimiter=separator, skipinitialspace=True, strict=True
    )
    first_line = 1
    try:
        for cells in rows:
            yield first_line, cells
            first_line = rows.line_num + 1
    except csv.Error as error:
        cause = f'a cell that starts with " must end with one, and double any inside it ({error})'
        raise InputError(cause, f"{path}:{first_line}") from None


def _parquet(content: bytes, path: str) -> Iterator[tuple[int, list[Any]]]:
    """Rows are numbered as in a spreadsheet, where the column names are line 1."""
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
