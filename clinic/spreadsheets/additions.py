"""New columns as XML, handed out row by row to whatever is writing the sheet."""

import heapq
from collections.abc import Iterator
from itertools import chain, islice

from clinic.spreadsheets import markup
from clinic.spreadsheets.contents import NewColumns
from clinic.spreadsheets.new_sheets import SAMPLE_ROWS
from clinic.spreadsheets.workbook import Workbook
from ml.formats import limits
from ml.messages import InputError, gettext_noop


class Additions:
    """The new columns, placed after the sheet's `used` columns. Ask for rows in ascending order."""

    def __init__(self, book: Workbook, columns: NewColumns, used: int) -> None:
        self.first_column = used + 1
        self.last_column = used + len(columns.header)
        if self.last_column > limits.MAX_COLUMNS:
            raise InputError(gettext_noop("The sheet is too wide to leave room for the new columns at its right."))
        rows = iter(columns.rows)
        sample = list(islice(rows, SAMPLE_ROWS))
        self.widths = markup.widths([columns.header, *(values for _, values in sample)], len(columns.header))
        header = [markup.styled(book.bold, book.bodies[name]) for name in columns.header]
        self._rows: Iterator[tuple[int, list[str]]] = heapq.merge(
            [] if columns.header_row is None else [(columns.header_row, header)],
            ((number, [book.bodies[value] for value in values]) for number, values in chain(sample, rows)),
        )
        self.last_row = 0
        self._next = next(self._rows, None)

    def cells_of(self, row: int) -> str:
        if self._next is None or self._next[0] != row:
            return ""
        bodies = self._next[1]
        if row <= self.last_row or row > limits.MAX_ROWS or len(bodies) > len(self.widths):
            raise ValueError(f"row {row} is out of order, or longer than the header")
        self.last_row, self._next = row, next(self._rows, None)
        return markup.cells(row, bodies, self.first_column)

    def rows_before(self, row: float) -> Iterator[str]:
        """Whole rows, for those that the sheet itself lacks."""
        while self._next is not None and (number := self._next[0]) < row:
            yield f'<row r="{number}">{self.cells_of(number)}</row>'
