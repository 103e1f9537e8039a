"""Sheets that are written from nothing: result tables, and the sheets of an .xls or a text file."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO

from clinic.spreadsheets import markup
from clinic.spreadsheets.bands import bands
from clinic.spreadsheets.contents import Row, Table
from clinic.spreadsheets.workbook import Workbook
from ml.formats import limits
from ml.formats.cells import column_letters

SAMPLE_ROWS = 50

_FROZEN_HEADER = (
    '<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" '
    'state="frozen"/></sheetView></sheetViews>'
)


@dataclass(frozen=True)
class Layout:
    """`widths` has one entry for each column, and `merges` are ranges such as A1:C1."""

    title: str
    widths: Sequence[float]
    merges: Sequence[str] = ()
    frozen_header: bool = False
    hidden: bool = False


def add_sheet(book: Workbook, layout: Layout, rows: IO[bytes], last_row: int) -> None:
    """`rows` is a spool that holds the XML of the rows."""
    corner = f"{column_letters(max(1, len(layout.widths)))}{max(1, last_row)}"
    columns = "".join(markup.column(number, width) for number, width in enumerate(layout.widths, 1))
    merges = "".join(f'<mergeCell ref="{merge}"/>' for merge in layout.merges)
    head = (
        f'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n<worksheet xmlns="{book.namespace}">'
        f'<dimension ref="A1:{corner}"/>{_FROZEN_HEADER if layout.frozen_header else ""}'
        f"{columns and f'<cols>{columns}</cols>'}<sheetData>"
    )
    tail = f"</sheetData>{merges and f'<mergeCells>{merges}</mergeCells>'}</worksheet>"
    book.write_sheet(book.add_sheet(layout.title, hidden=layout.hidden), head.encode(), rows, tail.encode())


def add_tables(book: Workbook, tables: Iterable[Table]) -> None:
    for table in tables:
        _add_table(book, table)
    for table in book.bodies.long_texts():
        _add_table(book, table)


def _add_table(book: Workbook, table: Table) -> None:
    """A table with too many rows for one sheet goes on in further sheets."""
    rows = iter(table.rows)
    sample = list(islice(rows, SAMPLE_ROWS))
    whole_rows = [table.spread(row, lambda value: value) for row in sample]
    widths = markup.widths([table.header, *whole_rows], len(table.header))
    rows = chain(sample, rows)
    while True:
        _add_page(book, table, widths, islice(rows, limits.MAX_ROWS - 1))
        if (following := next(rows, None)) is None:
            return
        rows = chain([following], rows)


def _add_page(book: Workbook, table: Table, widths: list[float], rows: Iterator[Row]) -> None:
    header = [markup.styled(book.bold, book.bodies[name]) for name in table.header]
    with ExitStack() as stack:
        sheets = [(band, stack.enter_context(book.spool())) for band in bands(table, book.bodies)]
        for band, spool in sheets:
            spool.write(band.xml_of_bodies(1, header))
        number = 1
        for number, row in enumerate(rows, 2):
            if len(row) > len(header):
                raise ValueError(f"row {number} is longer than the header")
            for band, spool in sheets:
                spool.write(band.xml(number, row))
        for band, spool in sheets:
            add_sheet(book, Layout(table.title, band.part_of(widths), frozen_header=True), spool, number)
