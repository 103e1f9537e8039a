"""Exports: new workbooks, a researcher's own workbook with new columns, and CSV. Text always stays text."""

import csv
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from pathlib import Path

from clinic.spreadsheets import converted, patched, workbook
from clinic.spreadsheets.contents import NewColumns, Table, Value
from clinic.spreadsheets.new_sheets import add_tables
from ml.tables import file_format

__all__ = ["NewColumns", "Table", "extend_workbook", "inert", "write_csv", "write_tables"]

_CACHED_CELLS = 50_000
# Chinese Excel also starts a formula at the full-width signs.
_FORMULA_START = re.compile(r"[\t\r]|\s*+[=+\-@＝＋－＠]")


def write_tables(out: Path, tables: Iterable[Table]) -> None:
    """A new .xlsx with a sheet for each table."""
    tables = iter(tables)
    with workbook.written(out) as book:
        # Excel refuses a workbook without a sheet.
        add_tables(book, chain([next(tables, Table("Sheet1", (), ()))], tables))


def extend_workbook(source: Path, out: Path, columns: NewColumns, tables: Iterable[Table]) -> None:
    """`source` as an .xlsx, with `columns` at the right of one sheet and `tables` as further sheets, in that order."""
    kind = file_format(source)
    with workbook.written(out, source if kind == "xlsx" else None) as book:
        if kind == "xlsx":
            patched.patch_sheet(book, columns)
        elif kind == "xls":
            converted.add_xls(book, source, columns)
        else:
            converted.add_text_file(book, source, columns)
        add_tables(book, tables)


def write_csv(out: Path, table: Table) -> None:
    """UTF-8 with the byte order mark that Excel needs. Text that Excel would run as a formula gets an apostrophe."""
    with workbook.replacing(out) as draft, draft.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        as_text = lru_cache(maxsize=_CACHED_CELLS, typed=True)(inert)
        csv.writer(file).writerows(table.spread(row, as_text) for row in chain([table.header], table.rows))


def inert(value: Value) -> Value:
    return f"'{value}" if isinstance(value, str) and _FORMULA_START.match(value) else value
