"""A worksheet's XML as a stream of whole rows, which patterns search many times faster than a parser would."""

import re
from collections.abc import Iterator
from itertools import chain
from zipfile import ZipFile

from ml.formats import limits
from ml.formats.cells import column_letters, column_number

PREFIX = rb"(?:[\w.-]{1,40}:)?"
ATTRIBUTES = rb"""(?:[^<>"'/]++|"[^"<]*+"|'[^'<]*+')*+"""
CELL = re.compile(rb'c r="([A-Z]{1,3})(\d{1,9})"')
FILLED_CELL = re.compile(CELL.pattern + rb"[^<>]*+(?<!/)>(?!</)")

_DATA_START = re.compile(rb"<(%s)sheetData\s*+(/?)>" % PREFIX)
_ROW_START = re.compile(rb"<%srow[\s/>]" % PREFIX)
_ROW_OR_CELL = re.compile(rb"<(%s(?:(row)|c))(?=[\s/>])(%s)" % (PREFIX, ATTRIBUTES))
_POSITION = re.compile(rb"""\sr\s*+=\s*+["']\$?([A-Za-z]{0,3})\$?(\d{1,9})["']""")


def cut_before(tag: re.Pattern[bytes], archive: ZipFile, part: str) -> Iterator[bytes]:
    """A part in pieces of about a megabyte, each but the first starting at `tag`."""
    held = bytearray()
    with archive.open(part) as stream:
        while block := stream.read(limits.MEGABYTE):
            if found := tag.search(block):
                yield bytes(held + block[: found.start()])
                held = bytearray(block[found.start() :])
            else:
                held += block
            if len(held) > limits.MAX_PIECE_BYTES:
                raise limits.unpacks_too_far()
    yield bytes(held)


class SheetXml:
    """`head`, then the chunks of `rows()`, then `tail`, which is known once the rows have been read.

    Every row and cell comes with `r="..."` as its first attribute. Nearly every program writes that form, and the
    files of those that do not are rewritten to it.
    """

    def __init__(self, archive: ZipFile, part: str) -> None:
        chunks = cut_before(_ROW_START, archive, part)
        first = next(chunks)
        start = _DATA_START.search(first)
        if start is None:
            raise limits.damaged()
        self.prefix = start[1]
        self.head = first[: start.start()] + b"<%ssheetData>" % self.prefix
        self.tail = b""
        self._end = b"</%ssheetData" % self.prefix
        self._chunks = chain([(self._end + b">" if start[2] else b"") + first[start.end() :]], chunks)
        self._unnumbered = re.compile(
            rb'<%s(?:row(?! r="\d{1,9}")|c(?! r="[A-Z]{1,3}\d{1,9}"))[\s/>]'
            % (PREFIX if self.prefix else b"")  # without a prefix to allow for, the search is three times as fast
        )
        self._row = self._column = 0

    def rows(self) -> Iterator[bytes]:
        for chunk in self._chunks:
            rows, end, rest = chunk.partition(self._end)
            yield self._numbered(rows)
            if end:
                self.tail = b"".join([end, rest, *self._chunks])
                return
        raise limits.damaged()

    def _numbered(self, chunk: bytes) -> bytes:
        if self._unnumbered.search(chunk):
            return _ROW_OR_CELL.sub(self._numbered_tag, chunk)
        if last := re.compile(rb'row r="(\d+)"').match(chunk, max(0, chunk.rfind(b'row r="'))):
            self._row = int(last[1])
        return chunk

    def _numbered_tag(self, tag: re.Match[bytes]) -> bytes:
        """A row or cell without a position follows the one before it."""
        name, is_row, attributes = tag.groups()
        if stated := _POSITION.search(attributes):
            attributes = attributes[: stated.start()] + attributes[stated.end() :]
        if is_row:
            self._row, self._column = int(stated[2]) if stated else self._row + 1, 0
            return b'<%s r="%d"%s' % (name, self._row, attributes)
        self._column = column_number(stated[1]) if stated else self._column + 1
        if self._column > limits.MAX_COLUMNS:
            raise limits.damaged()
        row = int(stated[2]) if stated else self._row
        return b'<%s r="%s%d"%s' % (name, column_letters(self._column).encode(), row, attributes)


def extent(cells: re.Pattern[bytes], chunk: bytes) -> tuple[int, int]:
    """The last row and column that hold a match of `CELL` or `FILLED_CELL`."""
    found = cells.findall(chunk)
    return (
        max(map(int, {row for _, row in found}), default=0),
        max(map(column_number, {letters for letters, _ in found}), default=0),
    )
