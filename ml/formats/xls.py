"""Excel 97-2003 workbooks. xlrd reads them because it gives number formats and loads one sheet at a time."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import xlrd

from ml.formats import cells, limits


@contextmanager
def opened(path: Path) -> Iterator[xlrd.Book]:
    data = path.read_bytes()
    with _refusing_damage(data):
        book = xlrd.open_workbook(
            file_contents=data,
            logfile=io.StringIO(),
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,  # many export libraries write a container that only Excel forgives
        )
    with book:
        yield book


def load_sheet(book: xlrd.Book, name: str) -> xlrd.sheet.Sheet:
    with _refusing_damage():
        return book.sheet_by_name(name)


@contextmanager
def _refusing_damage(data: bytes = b"") -> Iterator[None]:
    try:
        yield
    except Exception as error:  # xlrd fails on damaged bytes with whatever error they lead to
        # An encrypted .xlsx is wrapped in the container of an .xls.
        if "encrypted" in str(error) or "EncryptedPackage".encode("utf-16-le") in data:
            raise limits.encrypted() from None
        raise limits.damaged() from None


def number_formats(book: xlrd.Book) -> dict[int, str]:
    """The number format of each style. It is empty for a built-in format that depends on the language."""
    codes = {key: found.format_str or "" for key, found in book.format_map.items()}
    return {index: codes.get(style.format_key, "") for index, style in enumerate(book.xf_list)}


def read(path: Path, only: str | None, max_rows: int | None) -> dict[str, list[list[str]]]:
    sheets = {}
    held = 0
    with opened(path) as book:
        digits = {style: cells.padded_digits(code) for style, code in number_formats(book).items()}
        for name in book.sheet_names():
            if only not in (None, name):
                continue
            sheet = load_sheet(book, name)
            height = min(sheet.nrows, max_rows or sheet.nrows)
            limits.check_extent(height, sheet.ncols, held)
            held += height * sheet.ncols
            rows = [[_shown(cell, book.datemode, digits) for cell in sheet.row(index)] for index in range(height)]
            sheets[name] = cells.rectangle(_trimmed(rows))
            book.unload_sheet(name)
    return sheets


def _trimmed(rows: list[list[str]]) -> list[list[str]]:
    """Cells that are formatted but empty do not extend the table."""
    for row in rows:
        while row and not row[-1]:
            row.pop()
    while rows and not rows[-1]:
        rows.pop()
    return rows


def _shown(cell: xlrd.sheet.Cell, date_mode: int, digits: dict[int, int]) -> str:
    if cell.ctype == xlrd.XL_CELL_NUMBER:
        return cells.pad(cells.shown(cell.value), digits.get(cell.xf_index, 0))
    if cell.ctype == xlrd.XL_CELL_DATE and 0 <= cell.value < 2_900_000:
        moment = xlrd.xldate_as_datetime(cell.value, date_mode)
        return cells.shown(moment.time() if cell.value < 1 else moment)
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return cells.shown(bool(cell.value))
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return ""
    return cells.shown(cell.value)
