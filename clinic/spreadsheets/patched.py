"""New columns spliced into the XML of an .xlsx sheet, so that all that this code knows nothing of survives."""

import math
import re
from collections.abc import Iterator

from clinic.spreadsheets import markup
from clinic.spreadsheets.additions import Additions
from clinic.spreadsheets.contents import NewColumns
from clinic.spreadsheets.workbook import Workbook
from ml.formats import limits
from ml.formats.cells import column_letters, column_number
from ml.formats.sheet_xml import ATTRIBUTES, CELL, FILLED_CELL, PREFIX, SheetXml, extent

# Empty but formatted cells are part of the table, unless they run on further than this: whole rows were formatted.
_MAX_BLANK_COLUMNS = 10

_ROW_OPENING = re.compile(rb'(\d+)"(%s)(/?)>' % ATTRIBUTES)
_SPANS = re.compile(rb"""\sspans\s*=\s*["'][^"']*["']""")
_CELL_OR_EXTENSIONS = re.compile(rb'<%s(?:c r="([A-Z]+)|extLst)' % PREFIX)
_RANGE_END = rb"""%s\s(?:[^<>]*?\s)?ref\s*=\s*["'][\w$]+:\$?)([A-Z]{1,3})"""
_MERGE_END = re.compile(b"(<" + PREFIX + _RANGE_END % b"mergeCell")
_FILTER_END = re.compile(b"(<" + PREFIX + _RANGE_END % b"autoFilter")
_DIMENSION = re.compile(rb"""(<%sdimension\s+ref\s*=\s*["'])[^"']*""" % PREFIX)
_COLUMNS = re.compile(rb"<%scols\s*(?:/>|>.*?</%scols\s*>)|(?=<%ssheetData>)" % (PREFIX, PREFIX, PREFIX), re.DOTALL)
_COLUMN = re.compile(rb"<%scol(\s%s)" % (PREFIX, ATTRIBUTES))
_BOUND = re.compile(rb"""\s(min|max)\s*=\s*["'](\d+)["']""")


def patch_sheet(book: Workbook, columns: NewColumns) -> None:
    if (part := book.source.sheets.get(columns.sheet)) is None:
        raise limits.no_such_sheet(columns.sheet)
    last_row, last_column, used = _measure(SheetXml(book.source.archive, part))
    additions = Additions(book, columns, used)
    sheet = SheetXml(book.source.archive, part)
    with book.spool() as spool:
        for chunk in sheet.rows():
            spool.writelines(_extended_rows(chunk, sheet.prefix, additions, has_cells_beyond=last_column > used))
        spool.writelines(_fragment(row, sheet.prefix) for row in additions.rows_before(math.inf))

        right = column_letters(max(last_column, additions.last_column, 1))
        dimension = f"A1:{right}{max(last_row, additions.last_row, 1)}".encode()
        head = _DIMENSION.sub(rb"\g<1>" + dimension, _with_widths(sheet.head, sheet.prefix, additions), count=1)
        book.write_sheet(part, head, spool, _with_wider_filter(sheet.tail, additions))


def _measure(sheet: SheetXml) -> tuple[int, int, int]:
    """The last row and column that have a cell, and the number of columns in use."""
    last_row = last_column = used = 0
    for chunk in sheet.rows():
        row, column = extent(CELL, chunk)
        last_row, last_column = max(last_row, row), max(last_column, column)
        if column > used:
            used = max(used, extent(FILLED_CELL, chunk)[1])
    used = max([used, *(column_number(letters) for _, letters in _MERGE_END.findall(sheet.tail))])
    return last_row, last_column, last_column if 0 < last_column - used <= _MAX_BLANK_COLUMNS else used


def _fragment(xml: str, prefix: bytes) -> bytes:
    """Our XML, with the sheet's namespace prefix. It is ASCII, which is right whatever encoding the sheet declares."""
    data = xml.encode("ascii", "xmlcharrefreplace")
    return data.replace(b"<", b"<" + prefix).replace(b"<" + prefix + b"/", b"</" + prefix) if prefix else data


def _extended_rows(chunk: bytes, prefix: bytes, additions: Additions, *, has_cells_beyond: bool) -> Iterator[bytes]:
    start, end = b'<%srow r="' % prefix, b"</%srow" % prefix
    before, *rows = chunk.split(start)
    yield before
    for row in rows:
        if (opening := _ROW_OPENING.match(row)) is None:
            raise limits.damaged()
        number, attributes, is_empty = opening.groups()
        for missing in additions.rows_before(int(number)):
            yield _fragment(missing, prefix)
        if not (new := _fragment(additions.cells_of(int(number)), prefix)):
            yield start + row
            continue
        rest = row[opening.end() :]
        cells, _, after = (b"", b"", b">" + rest) if is_empty else rest.rpartition(end)
        cells = _spliced(cells, new, additions) if has_cells_beyond or b"extLst" in cells else cells + new
        # `spans` is an optional hint of which columns the row has, and no longer true.
        yield b'%s%s"%s>%s%s%s' % (start, number, _SPANS.sub(b"", attributes), cells, end, after)


def _spliced(cells: bytes, new: bytes, additions: Additions) -> bytes:
    """The new cells in place of the empty ones in their columns."""
    start = end = len(cells)
    for found in _CELL_OR_EXTENSIONS.finditer(cells):
        if found[1] is None and re.search(rb"</%sc>" % PREFIX, cells[found.end() :]):
            continue  # it belongs to a cell, not to the row
        column = column_number(found[1]) if found[1] else math.inf
        if column >= additions.first_column:
            start = min(start, found.start())
        if column > additions.last_column:
            end = found.start()
            break
    return cells[:start] + new + cells[end:]


def _with_wider_filter(tail: bytes, additions: Additions) -> bytes:
    """Sorting by a filter moves only the filter's columns, which would part each record from its results."""

    def widened(found: re.Match[bytes]) -> bytes:
        return found[1] + column_letters(max(column_number(found[2]), additions.last_column)).encode()

    return _FILTER_END.sub(widened, tail, count=1)


def _with_widths(head: bytes, prefix: bytes, additions: Additions) -> bytes:
    """The new columns get their own widths, cut out of any range that would hide or format them."""
    columns = {
        number: _fragment(markup.column(number, width), prefix)
        for number, width in enumerate(additions.widths, additions.first_column)
    }
    if not columns:
        return head
    for attributes in _COLUMN.findall(head):
        bounds = {name: int(value) for name, value in _BOUND.findall(attributes)}
        low, high = bounds.get(b"min", 1), bounds.get(b"max", 0)
        for first, last in (low, min(high, additions.first_column - 1)), (max(low, additions.last_column + 1), high):
            if first <= last:
                columns[first] = b'<%scol min="%d" max="%d"%s/>' % (prefix, first, last, _BOUND.sub(b"", attributes))
    xml = b"<%scols>%s</%scols>" % (prefix, b"".join(columns[first] for first in sorted(columns)), prefix)
    return _COLUMNS.sub(lambda _: xml, head, count=1)
