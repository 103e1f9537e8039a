"""What callers ask to have written."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

Value = str | int | float | None
Row = Sequence[Value] | dict[int, Value]


@dataclass(frozen=True)
class Table:
    """`rows` is read once, as a stream. No row is longer than the header.

    A row of a wide table may be a dict from a column's index to its value, and then its other cells hold `fill`.
    """

    title: str
    header: Sequence[str]
    rows: Iterable[Row]
    fill: Value = None

    def spread[T](self, row: Row, convert: Callable[[Value], T]) -> list[T]:
        """Every cell of a row, converted."""
        if not isinstance(row, dict):
            return list(map(convert, row))
        cells = [convert(self.fill)] * len(self.header)
        for index, value in row.items():
            cells[index] = convert(value)
        return cells


@dataclass(frozen=True)
class NewColumns:
    """Columns to add to a sheet. Rows have Excel's numbers, ascending. With no `header_row`, no header is written."""

    sheet: str
    header_row: int | None
    header: Sequence[str]
    rows: Iterable[tuple[int, Sequence[str]]]
