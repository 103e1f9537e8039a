"""A file with some rows emptied, and every other cell where it was."""

import re
import zipfile
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from clinic.spreadsheets.contents import Table, Value
from clinic.spreadsheets.writer import write_tables
from ml import tables
from ml.formats import package, xls
from ml.formats.cells import column_number
from ml.formats.sheet_xml import PREFIX, SheetXml, cut_before
from ml.messages import InputError

Rows = Mapping[str, Collection[int]]

# Any other part, such as a comment, a chart, a picture or a pivot table's cache, may hold a copy of a cell.
_PLAIN_PART = re.compile(
    r"\[content_types\]\.xml|.*\.rels|docprops/\w+\.xml|xl/(?:calcchain|(?:theme|tables|printersettings)/\w+)\.(?:xml|bin)"
)
_COPIES_CELLS = re.compile(rb"<%s(?:hyperlink|filterColumn)\s" % PREFIX)
_FORMULA = re.compile(rb"<%sf[\s/>]" % PREFIX)
_ROW = re.compile(rb'(?=<%srow r=")' % PREFIX)
_STRING = re.compile(rb"<(%s)si(?:\s*/>|[\s>].*?</\1si\s*>)" % PREFIX, re.DOTALL)
_STRING_START = re.compile(rb"<%ssi[\s/>]" % PREFIX)
_STRING_USE = re.compile(rb"""t=["']s["'][^<>]*+>\s*+<%sv>\s*+(\d{1,9})""" % PREFIX)
_MERGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]{1,3})(\d{1,9}):[A-Z]{1,3}(\d{1,9})""")
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,8})(?:\.\d{0,5}[1-9])?", re.ASCII)


class _NotPlain(Exception):
    pass


def blank_rows(source: Path, out: Path, rows: Rows) -> None:
    """`rows` are Excel's numbers, by sheet. The result is an .xlsx, whatever its name.

    A plain workbook keeps its formatting. Of any other only the values are kept, so that no copy is overlooked.
    """
    sheets = tables.read_sheets(source)
    for sheet in sheets:
        for number in rows.get(sheet.name, ()):
            if number <= len(sheet.rows):
                sheet.rows[number - 1] = [""] * len(sheet.rows[0])
    kind = tables.file_format(source)
    if not (kind == "xlsx" and _patched(source, out, rows, sheets)):
        write_tables(out, (_table(sheet, typed=kind != "text") for sheet in sheets))


def merged_downwards(path: Path, name: str) -> dict[tuple[int, int], int]:
    """From the row number and column index of each merged cell to the number of its last row."""
    kind = tables.file_format(path)
    if kind == "xls":
        with xls.opened(path) as old:
            return {(top + 1, left): bottom for top, bottom, left, _right in xls.load_sheet(old, name).merged_cells}
    if kind == "text":
        return {}
    with path.open("rb") as file, package.opened(file) as archive:
        sheet = SheetXml(archive, package.Package(archive).sheets[name])
        for _chunk in sheet.rows():
            pass
    return {(int(top), column_number(left) - 1): int(bottom) for left, top, bottom in _MERGE.findall(sheet.tail)}


def _patched(source: Path, out: Path, rows: Rows, expected: list[tables.Sheet]) -> bool:
    try:
        with source.open("rb") as file, package.opened(file) as original:
            _patch(package.Package(original), out, rows)
        return _filled(tables.read_sheets(out)) == _filled(expected)
    except _NotPlain, InputError:
        return False


def _patch(book: package.Package, out: Path, rows: Rows) -> None:
    parts = {name for name in book.archive.namelist() if not name.endswith("/")}
    copied = parts - {*book.sheets.values(), book.strings}
    if not all(_PLAIN_PART.fullmatch(name.lower()) for name in copied - {book.workbook, book.styles}):
        raise _NotPlain
    used: set[int] = set()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=2) as archive:
        for part in sorted(copied):
            archive.writestr(part, book.read(part))
        for name, part in book.sheets.items():
            with archive.open(part, "w") as written:
                for chunk in _without_rows(SheetXml(book.archive, part), set(rows.get(name, ()))):
                    used.update(map(int, _STRING_USE.findall(chunk)))
                    written.write(chunk)
        if book.strings:
            with archive.open(book.strings, "w") as written:
                written.writelines(_only_strings(cut_before(_STRING_START, book.archive, book.strings), used))


def _without_rows(sheet: SheetXml, numbers: set[int]) -> Iterator[bytes]:
    yield sheet.head
    for chunk in sheet.rows():
        before, *rows = _ROW.split(chunk) if numbers else [chunk]
        kept = [before]
        for row in rows:
            if int(row.split(b'"', 2)[1]) not in numbers:
                kept.append(row)
            elif _FORMULA.search(row):  # Other cells may share it, and Excel would call the workbook damaged.
                raise _NotPlain
        yield b"".join(kept)
    if _COPIES_CELLS.search(sheet.tail):
        raise _NotPlain
    yield sheet.tail


def _only_strings(chunks: Iterator[bytes], used: set[int]) -> Iterator[bytes]:
    """Cells refer to strings by position, so an unused one is emptied and keeps its place."""
    position = -1

    def emptied(string: re.Match[bytes]) -> bytes:
        nonlocal position
        position += 1
        return string[0] if position in used else b"<%ssi><%st/></%ssi>" % (string[1], string[1], string[1])

    return (_STRING.sub(emptied, chunk) for chunk in chunks)


def _filled(sheets: list[tables.Sheet]) -> list[tuple[str, int, str]]:
    """Without the blank rows and columns at the edges, which come and go with the emptied cells."""
    rows = ((sheet.name, number, row) for sheet in sheets for number, row in enumerate(sheet.rows))
    return [(name, number, "\0".join(row).rstrip("\0")) for name, number, row in rows if any(row)]


def _table(sheet: tables.Sheet, *, typed: bool) -> Table:
    def value(cell: str) -> Value:
        if typed and _NUMBER.fullmatch(cell) and cell != "-0":
            return float(cell) if "." in cell else int(cell)
        return cell

    header, *rows = sheet.rows or [[]]
    return Table(sheet.name, header, (list(map(value, row)) for row in rows))
