"""Spreadsheets and other tables, as rows of text under a header."""

from dcmn_plugin.data.places import TABLE_SUFFIXES
from dcmn_plugin.data.tables.table import Table, TableRow, column_key

__all__ = ["TABLE_SUFFIXES", "Table", "TableRow", "column_key"]
