"""Writes a workbook in which text stays text, even when it starts with `=`."""

import logging
import re
from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO

from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.records import letter
from dcmn_plugin.data.tables.cells import FormattedCell

logger = logging.getLogger(__name__)

# Excel's limits. It counts a cell's length in UTF-16 units, and keeps 15 digits of a number.
LONGEST_CELL, MOST_ROWS, MOST_COLUMNS, LARGEST_NUMBER = 32_767, 1_048_576, 16_384, 10**15
_CUT = " [cut: a cell holds no more]"
# XML cannot hold these characters, and text that looks like Excel's escape for them needs one itself.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
# Otherwise a row grows as tall as its passage.
_ROW_HEIGHT = 62


def write_workbook(
    file: BinaryIO, title: str, columns: Sequence[tuple[str, int]], rows: Iterable[tuple[str, Sequence[Any]]]
) -> None:
    """A column is a heading and a width. A row is a `FILE:LINE` for messages, and its values.

    If `rows` raises, the rows before that are still written.
    """
    import openpyxl  # slow to import, and few commands need it

    if len(columns) > MOST_COLUMNS:
        raise InputError(f"there are {len(columns):,} columns, and a sheet holds {MOST_COLUMNS:,}")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet(title)
    sheet.freeze_panes = "A2"
    sheet.sheet_format.defaultRowHeight, sheet.sheet_format.customHeight = _ROW_HEIGHT, True
    sheet.row_dimensions[1].height = _ROW_HEIGHT / 2
    for index, (_, width) in enumerate(columns):
        sheet.column_dimensions[letter(index)].width = width
    alignment = openpyxl.styles.Alignment(wrap_text=True, vertical="top")

    def cell_of(value: Any, source: str) -> Any:
        cell = openpyxl.cell.WriteOnlyCell(sheet)
        cell.alignment = alignment
        if isinstance(value, FormattedCell):
            cell.number_format, value = value.number_format, value.value
        elif value is not None and not _fits_as_number(value):
            value = str(value)
        cell.value = _storable(value, source) if isinstance(value, str) else value
        if isinstance(value, str):
            cell.data_type = "s"
        return cell

    header = [cell_of(name, "the header") for name, _ in columns]
    for heading in header:
        heading.font = openpyxl.styles.Font(bold=True)
    sheet.append(header)
    try:
        for number, (source, row) in enumerate(rows, 2):
            if number > MOST_ROWS:
                raise InputError(f"a sheet holds {MOST_ROWS:,} rows; use .csv", source)
            sheet.append([cell_of(value, source) for value in row])
            sheet.auto_filter.ref = f"A1:{letter(len(columns) - 1)}{number}"
    finally:
        book.save(file)


def _fits_as_number(value: Any) -> bool:
    return isinstance(value, int | float) and abs(value) < LARGEST_NUMBER


def _storable(text: str, source: str) -> str:
    text = text.replace("\r\n", "\n").encode(errors="backslashreplace").decode()
    units = _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text).encode("utf-16-le")
    if len(units) <= 2 * LONGEST_CELL:
        return units.decode("utf-16-le")
    logger.warning("%s: a text of %d characters is cut to fit a workbook's cell", source, len(text))
    return units[: 2 * (LONGEST_CELL - len(_CUT))].decode("utf-16-le", errors="ignore") + _CUT
