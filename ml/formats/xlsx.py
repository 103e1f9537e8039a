"""Reading .xlsx with calamine, after a look at the XML for what calamine cannot survive or does not report."""

import re
from collections.abc import Iterator
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from ml.formats import cells, limits, package
from ml.formats.package import PREFIX, Package

_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,3})(\d{1,9})"[^<>]*+(?<!/)>(?!</)')
_STRING_START = re.compile(rb"<%ssi[\s/>]" % PREFIX)
_STRING_USE = re.compile(rb"""t=["']s["'][^<>]*+>\s*+<%sv>(\d{1,9})<""" % PREFIX)


def read(path: Path, only: str | None, max_rows: int | None) -> dict[str, list[list[str]]]:
    sheets = {}
    held = 0
    with package.opened(path) as archive, path.open("rb") as file:
        book = Package(archive)
        string_sizes = _string_sizes(book)
        digits = _padding_styles(book)
        try:
            # From a stream, calamine goes by the content and not by the suffix.
            workbook = CalamineWorkbook.from_filelike(file)
            for sheet in workbook.sheets_metadata:
                if sheet.typ != SheetTypeEnum.WorkSheet or only not in (None, sheet.name):
                    continue
                if sheet.name not in book.sheets:
                    raise limits.damaged()
                part = book.sheets[sheet.name]
                _check_size(book.sheet_chunks(part), string_sizes, held)
                rows = _rows(workbook, sheet.name, max_rows)
                if digits:
                    _restore_zeros(rows, book.sheet_chunks(part), digits)
                held += sum(map(len, rows))
                sheets[sheet.name] = rows
        except CalamineError:
            raise limits.damaged() from None
    return sheets


def _rows(workbook: CalamineWorkbook, name: str, max_rows: int | None) -> list[list[str]]:
    rows: list = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(
        skip_empty_area=False, nrows=max_rows
    )
    for row in rows:
        row[:] = map(cells.shown, row)
    return rows


def _string_sizes(book: Package) -> list[int]:
    sizes: list[int] = []
    if book.strings:
        with book.archive.open(book.strings) as stream:
            for chunk in package.cut_before(_STRING_START, stream):
                sizes.extend(map(len, _STRING_START.split(chunk)[1:]))
                if len(sizes) > limits.MAX_CELLS:
                    raise limits.unpacks_too_far()
    return sizes


def _check_size(chunks: Iterator[bytes], string_sizes: list[int], cells_held: int) -> None:
    """calamine allocates the whole rectangle that holds the filled cells, and copies a shared string for each use."""
    height = width = text_bytes = 0
    for chunk in chunks:
        if filled := _FILLED_CELL.findall(chunk):
            height = max(height, *map(int, {row for _, row in filled}))
            width = max(width, *map(package.column_number, {letters for letters, _ in filled}))
            limits.check_extent(height, width, cells_held)
        try:
            text_bytes += sum(map(string_sizes.__getitem__, map(int, _STRING_USE.findall(chunk))))
        except IndexError:
            raise limits.damaged() from None
        if text_bytes > limits.MAX_UNPACKED_BYTES:
            raise limits.unpacks_too_far()


def _padding_styles(book: Package) -> dict[bytes, int]:
    """The styles that show leading zeros, and the digits that each pads to."""
    if not book.styles:
        return {}
    styles = book.parse(book.styles)
    formats = styles.iterfind("{*}numFmts/{*}numFmt")
    digits = {found.get("numFmtId"): cells.padded_digits(found.get("formatCode", "")) for found in formats}
    return {
        b"%d" % index: count
        for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if (count := digits.get(style.get("numFmtId")))
    }


def _restore_zeros(rows: list[list[str]], chunks: Iterator[bytes], digits: dict[bytes, int]) -> None:
    number = re.compile(
        rb"""c r="([A-Z]{1,3})(\d{1,9})"(?![^<>]*?\st=["'][^n])[^<>]*?\ss=["'](%s)["']""" % b"|".join(digits)
    )
    for chunk in chunks:
        for letters, row_number, style in number.findall(chunk):
            row, column = int(row_number) - 1, package.column_number(letters) - 1
            if row >= len(rows):
                return
            if column < len(rows[row]):
                rows[row][column] = cells.pad(rows[row][column], digits[style])
