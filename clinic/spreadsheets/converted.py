"""An .xls or a text file, written out as .xlsx with the new columns."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

import xlrd

from clinic.spreadsheets import markup
from clinic.spreadsheets.additions import Additions
from clinic.spreadsheets.contents import NewColumns
from clinic.spreadsheets.new_sheets import SAMPLE_ROWS, Layout, add_sheet
from clinic.spreadsheets.workbook import Workbook
from ml.formats import limits, xls
from ml.formats.cells import column_letters
from ml.tables import read_sheet

_DEFAULT_WIDTH = 11  # enough for a date


def add_text_file(book: Workbook, source: Path, columns: NewColumns) -> None:
    sheet = read_sheet(source, columns.sheet)
    layout = Layout(sheet.name, markup.widths(sheet.rows[:SAMPLE_ROWS], len(sheet.rows[0]) if sheet.rows else 0))
    _add(book, layout, (map(book.bodies.__getitem__, row) for row in sheet.rows), columns)


def add_xls(book: Workbook, source: Path, columns: NewColumns) -> None:
    with xls.opened(source) as old:
        if columns.sheet not in old.sheet_names():
            raise limits.no_such_sheet(columns.sheet)
        if old.datemode:
            book.count_dates_from_1904()
        codes = xls.number_formats(old)
        style_of = cache(book.add_number_format)

        def body(cell: xlrd.sheet.Cell) -> str:
            code = codes.get(cell.xf_index) or _usual_format(cell)
            return markup.styled(0 if code == "General" else style_of(code), _typed_body(book, cell))

        for name in old.sheet_names():
            sheet = xls.load_sheet(old, name)
            width = _used_width(sheet)
            rows = (map(body, sheet.row_slice(index, 0, width)) for index in range(sheet.nrows))
            _add(book, _layout(sheet, width), rows, columns if name == columns.sheet else None)
            old.unload_sheet(name)


def _usual_format(cell: xlrd.sheet.Cell) -> str:
    """In place of a built-in format that depends on Excel's language."""
    if cell.ctype != xlrd.XL_CELL_DATE:
        return "General"
    return "hh:mm:ss" if cell.value < 1 else "yyyy-mm-dd"


def _typed_body(book: Workbook, cell: xlrd.sheet.Cell) -> str:
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return f' t="b"><v>{int(bool(cell.value))}</v></c>'
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return f' t="e"><v>{xlrd.error_text_from_code.get(cell.value, "#N/A")}</v></c>'
    return book.bodies[cell.value]


def _used_width(sheet: xlrd.sheet.Sheet) -> int:
    filled = (column for row in range(sheet.nrows) for column, v in enumerate(sheet.row_values(row), 1) if v != "")
    return max([max(filled, default=0), *(right for *_, right in sheet.merged_cells)])


def _layout(sheet: xlrd.sheet.Sheet, width: int) -> Layout:
    stated = {column: info.width / 256 for column, info in sheet.colinfo_map.items()}
    merges = [
        f"{column_letters(left + 1)}{top + 1}:{column_letters(right)}{bottom}"
        for top, bottom, left, right in dict.fromkeys(sheet.merged_cells)
    ]
    widths = [stated.get(column, _DEFAULT_WIDTH) for column in range(width)]
    return Layout(sheet.name, widths, merges, hidden=bool(sheet.visibility))


def _add(book: Workbook, layout: Layout, rows: Iterable[Iterable[str]], columns: NewColumns | None) -> None:
    additions = Additions(book, columns or NewColumns(layout.title, None, (), ()), len(layout.widths))
    number = 0
    with book.spool() as spool:
        for number, bodies in enumerate(rows, 1):
            spool.write(f'<row r="{number}">{markup.cells(number, bodies)}{additions.cells_of(number)}</row>'.encode())
        spool.writelines(row.encode() for row in additions.rows_before(math.inf))
        layout = replace(layout, widths=[*layout.widths, *additions.widths])
        add_sheet(book, layout, spool, max(number, additions.last_row))
