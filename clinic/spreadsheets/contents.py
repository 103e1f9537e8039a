"""What callers ask to have written."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

Value = str | int | float | None


@dataclass(frozen=True)
class Table:
    """`rows` is read once, as a stream. No row is longer than the header."""

    title: str
    header: Sequence[str]
    rows: Iterable[Sequence[Value]]


@dataclass(frozen=True)
class NewColumns:
    """Columns to add to a sheet. Rows have Excel's numbers, ascending. With no `header_row`, no header is written."""

    sheet: str
    header_row: int | None
    header: Sequence[str]
    rows: Iterable[tuple[int, Sequence[str]]]
