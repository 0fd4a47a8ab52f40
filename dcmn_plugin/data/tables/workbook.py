"""A workbook's rows. Only cells that hold something are visited: a style may reach a sheet's last row."""

import io
import re
from collections import defaultdict
from typing import Any
from zipfile import ZipFile

from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.tables.cells import FormattedCell
from dcmn_plugin.data.zips import opened_zip

# openpyxl makes an object for each cell of a merged range.
MOST_MERGED_CELLS = 1_000_000
_MERGED_RANGE = re.compile(rb"mergeCell\s+ref=[\"']([A-Z]+\d+:[A-Z]+\d+)")
# Excel stores a control character, such as the first half of a Windows line break, as _x000D_.
_ESCAPED = re.compile(r"_x(00[01][0-9A-F]|005F)_", re.IGNORECASE)


def workbook_rows(content: bytes, path: str) -> dict[str, list[tuple[int, list[Any]]]]:
    """A row ends at its last filled cell."""
    import openpyxl  # slow to import, and few commands need it

    with opened_zip(content, path, ".xlsx workbook") as archive:
        _check_merged_cells(archive, path)
        results, formulas = (
            openpyxl.load_workbook(io.BytesIO(content), data_only=each) for each in (True, False)
        )
    return {sheet.title: _sheet_rows(sheet, formulas[sheet.title]) for sheet in results.worksheets}


def _check_merged_cells(archive: ZipFile, path: str) -> None:
    from openpyxl.utils import range_boundaries

    sheets = (archive.read(name) for name in archive.namelist() if "worksheets/" in name)
    ranges = (range_boundaries(each.decode()) for sheet in sheets for each in _MERGED_RANGE.findall(sheet))
    merged = sum((right - left + 1) * (bottom - top + 1) for left, top, right, bottom in ranges)
    if merged > MOST_MERGED_CELLS:
        raise InputError(f"{merged:,} cells are merged, and the limit is {MOST_MERGED_CELLS:,}", path)


def _sheet_rows(sheet: Any, formulas: Any) -> list[tuple[int, list[Any]]]:
    rows: dict[int, dict[int, FormattedCell]] = defaultdict(dict)
    for (row, column), cell in sheet._cells.items():  # `iter_rows` would create every cell in between
        if (lacks_result := _lacks_result(cell, formulas)) or cell.value is not None:
            rows[row][column] = FormattedCell(
                cell.coordinate, _unescaped(cell.value), cell.number_format, lacks_result
            )
    # A passage merged down the rows of its questions belongs to each of them.
    for merged in sheet.merged_cells.ranges:
        if top := rows.get(merged.min_row, {}).get(merged.min_col):
            for row in filter(rows.__contains__, range(merged.min_row + 1, merged.max_row + 1)):
                rows[row][merged.min_col] = top
    return [(row, list(map(rows[row].get, range(1, max(rows[row]) + 1)))) for row in sorted(rows)]


def _unescaped(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return re.sub(r"\r+\n?", "\n", _ESCAPED.sub(lambda match: chr(int(match[1], 16)), value))


def _lacks_result(cell: Any, formulas: Any) -> bool:
    """A formula that gives empty text has the type `str`; one that was never calculated has none."""
    return cell.value is None and cell.data_type == "n" and formulas[cell.coordinate].data_type == "f"
