"""A table's rows as XML. A table too wide for one sheet is cut into bands, which each begin with its first columns."""

from clinic.spreadsheets import markup
from clinic.spreadsheets.contents import Row, Table, Value
from ml.formats import limits

_REPEATED = 2
# Stating each cell's position is the usual form, but makes a wide matrix several times slower and larger.
_MAX_POSITIONED_COLUMNS = 200
_CACHED_ENDINGS = 20_000
_ROW_NUMBER = "\0"  # never in XML


class Band:
    def __init__(self, table: Table, bodies: markup.Bodies, columns: slice) -> None:
        self._table, self._body_of, self._columns = table, bodies.__getitem__, columns
        self._endings: dict[tuple[Value, ...], list[bytes]] = {}

    def part_of[T](self, cells: list[T]) -> list[T]:
        return cells[:_REPEATED] + cells[self._columns]

    def xml(self, number: int, row: Row) -> bytes:
        if isinstance(row, dict):
            if self._table.fill is None:
                return _row(number, self._given_cells(number, row))
        elif len(row) <= _MAX_POSITIONED_COLUMNS:
            # In a long table, many rows are the same after the row number and the id.
            rest = tuple(row[self._columns])
            ending = (b"%d" % number).join(self._endings.get(rest) or self._ending(rest))
            return _row(number, markup.cells(number, map(self._body_of, row[:_REPEATED])), ending)
        return self.xml_of_bodies(number, self._table.spread(row, self._body_of))

    def xml_of_bodies(self, number: int, bodies: list[str]) -> bytes:
        bodies = self.part_of(bodies)
        positioned = len(bodies) <= _MAX_POSITIONED_COLUMNS
        return _row(number, markup.cells(number, bodies) if positioned else "<c" + "<c".join(bodies))

    def _ending(self, values: tuple[Value, ...]) -> list[bytes]:
        """The XML of the cells, cut wherever the row's number goes."""
        xml = markup.cells(_ROW_NUMBER, map(self._body_of, values), _REPEATED + 1)
        pieces = xml.encode().split(_ROW_NUMBER.encode())
        if len(xml) < 1000:
            if len(self._endings) == _CACHED_ENDINGS:
                self._endings.clear()
            self._endings[values] = pieces
        return pieces

    def _given_cells(self, number: int, row: dict[int, Value]) -> str:
        start, stop = self._columns.start, self._columns.stop
        placed = [
            (1 + (index if index < _REPEATED else index - start + _REPEATED), self._body_of(row[index]))
            for index in sorted(row)
            if index < _REPEATED or start <= index < stop
        ]
        return markup.placed_cells(number, placed)


def bands(table: Table, bodies: markup.Bodies) -> list[Band]:
    step = limits.MAX_COLUMNS - _REPEATED
    starts = range(_REPEATED, max(len(table.header), _REPEATED + 1), step)
    return [Band(table, bodies, slice(start, start + step)) for start in starts]


def _row(number: int, cells: str, more_cells: bytes = b"") -> bytes:
    return b'<row r="%d">%s%s</row>' % (number, cells.encode(), more_cells)
