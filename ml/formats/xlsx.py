"""Reading .xlsx with calamine, after a look at the XML for what calamine cannot survive or does not report."""

import datetime
import io
import re
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import BinaryIO

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from ml.formats import cells, limits, package
from ml.formats.package import Package
from ml.formats.sheet_xml import FILLED_CELL, PREFIX, SheetXml, cut_before, extent

_STRING_START = re.compile(rb"<%ssi[\s/>]" % PREFIX)
_STRING_USE = re.compile(rb"""t=["']s["'][^<>]*+>\s*+<%sv>\s*+(\d{1,9})""" % PREFIX)
# Built-in formats of East Asian Excel, such as 2024年1月2日, which calamine takes for plain numbers.
_CHINESE_DATE_FORMATS = {str(number) for number in (*range(27, 37), *range(50, 59))}

Format = Callable[[str], str]


def read(path: Path, only: str | None, max_rows: int | None) -> dict[str, list[list[str]]]:
    with path.open("rb") if max_rows is None else _top_of(path, max_rows) as file, package.opened(file) as archive:
        book = Package(archive)
        string_sizes = _string_sizes(book)
        formats = _missed_formats(book)
        sheets = {}
        held = 0
        try:
            # From a stream, calamine goes by the content and not by the suffix.
            file.seek(0)
            workbook = CalamineWorkbook.from_filelike(file)
            for sheet in workbook.sheets_metadata:
                if sheet.typ != SheetTypeEnum.WorkSheet or only not in (None, sheet.name):
                    continue
                if (part := book.sheets.get(sheet.name)) is None:
                    raise limits.damaged()
                _check_size(SheetXml(archive, part), string_sizes, held)
                sheets[sheet.name] = rows = _rows(workbook, sheet.name)
                if formats:
                    _apply_formats(rows, SheetXml(archive, part), formats)
                held += sum(map(len, rows))
        except CalamineError:
            raise limits.damaged() from None
    return sheets


def _top_of(path: Path, max_rows: int) -> BinaryIO:
    """A copy with only the first rows of each sheet and the strings they use, since calamine reads all or nothing."""
    copy = io.BytesIO()
    with path.open("rb") as file, package.opened(file) as archive, zipfile.ZipFile(copy, "w") as top:
        book = Package(archive)
        last_string = 0
        for part in set(book.sheets.values()):
            xml = _first_rows(SheetXml(archive, part), max_rows)
            last_string = max([last_string, *map(int, _STRING_USE.findall(xml))])
            top.writestr(part, xml)
        if book.strings:
            top.writestr(book.strings, _first_strings(archive, book.strings, last_string + 1))
        for part in filter(None, (book.links_of(""), book.workbook, book.links_of(book.workbook), book.styles)):
            top.writestr(part, book.read(part))
    return copy


def _first_rows(sheet: SheetXml, count: int) -> bytes:
    kept = [sheet.head]
    for chunk in sheet.rows():
        starts = re.finditer(rb'<%srow r="(\d+)"' % PREFIX, chunk)
        end = next((start.start() for start in starts if int(start[1]) > count), None)
        kept.append(chunk[:end])
        if end is not None:
            break
        if sum(map(len, kept)) > limits.MAX_PIECE_BYTES:
            raise limits.unpacks_too_far()
    return b"".join(kept) + b"</%ssheetData></%sworksheet>" % (sheet.prefix, sheet.prefix)


def _first_strings(archive: zipfile.ZipFile, part: str, count: int) -> bytes:
    kept = []
    for chunk in cut_before(_STRING_START, archive, part):
        if count <= 0:
            kept.append(b"</%ssst>" % chunk[1:].partition(b"si")[0])
            break
        kept.append(chunk)
        count -= len(_STRING_START.findall(chunk))
    return b"".join(kept)


def _rows(workbook: CalamineWorkbook, name: str) -> list[list[str]]:
    rows: list = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
    for row in rows:
        row[:] = map(cells.shown, row)
    return rows


def _string_sizes(book: Package) -> list[int]:
    sizes: list[int] = []
    for chunk in cut_before(_STRING_START, book.archive, book.strings) if book.strings else ():
        sizes.extend(map(len, _STRING_START.split(chunk)[1:]))
        if len(sizes) > limits.MAX_CELLS:
            raise limits.unpacks_too_far()
    return sizes


def _check_size(sheet: SheetXml, string_sizes: list[int], cells_held: int) -> None:
    """calamine allocates the whole rectangle that holds the filled cells, and copies a shared string for each use."""
    height = width = count = text_bytes = 0
    for chunk in sheet.rows():
        height, width = map(max, (height, width), extent(FILLED_CELL, chunk), strict=True)
        limits.check_extent(height, width, cells_held)
        try:
            text_bytes += sum(map(string_sizes.__getitem__, map(int, _STRING_USE.findall(chunk))))
        except IndexError:
            raise limits.damaged() from None
        count += chunk.count(b"v>") // 2 + chunk.count(b"is>") // 2  # a position can be given many times
        if text_bytes > limits.MAX_UNPACKED_BYTES or count > limits.MAX_CELLS:
            raise limits.unpacks_too_far()


def _missed_formats(book: Package) -> dict[bytes, Format]:
    """For each style that shows a number otherwise than calamine gives it, the way to put that right."""
    if not book.styles:
        return {}
    styles = book.parse(book.styles)
    is_1904 = book.parse(book.workbook).xpath("*[local-name()='workbookPr'][@date1904='1' or @date1904='true']")
    epoch = datetime.datetime(1904, 1, 1) if is_1904 else datetime.datetime(1899, 12, 30)
    formats: dict[str, Format] = dict.fromkeys(_CHINESE_DATE_FORMATS, partial(_date, epoch=epoch))
    for custom in styles.iterfind("{*}numFmts/{*}numFmt"):
        formats.pop(custom.get("numFmtId"), None)
        if digits := cells.padded_digits(custom.get("formatCode", "")):
            formats[custom.get("numFmtId")] = partial(cells.pad, digits=digits)
    return {
        b"%d" % index: formats[style.get("numFmtId")]
        for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if style.get("numFmtId") in formats
    }


def _date(days: str, epoch: datetime.datetime) -> str:
    try:
        moment = epoch + datetime.timedelta(seconds=round(float(days) * 86_400))
    except ValueError, OverflowError:
        return days
    return cells.shown(moment.time() if float(days) < 1 else moment)


def _apply_formats(rows: list[list[str]], sheet: SheetXml, formats: dict[bytes, Format]) -> None:
    number = re.compile(
        rb"""c r="([A-Z]{1,3})(\d{1,9})"(?![^<>]*?\st=["'][^n])[^<>]*?\ss=["'](%s)["']""" % b"|".join(formats)
    )
    for chunk in sheet.rows():
        for letters, row_number, style in number.findall(chunk):
            row, column = int(row_number) - 1, cells.column_number(letters) - 1
            if 0 <= row < len(rows) and column < len(rows[row]):
                rows[row][column] = formats[style](rows[row][column])
