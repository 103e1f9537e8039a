"""The inside of an .xlsx: which part is which, and a sheet's XML as a stream. Reading and exporting share it."""

import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO
from urllib.parse import unquote

from lxml import etree

from ml.formats import limits

PREFIX = rb"(?:[\w.-]{1,40}:)?"
ATTRIBUTES = rb"""(?:[^<>"'/]++|"[^"<]*+"|'[^'<]*+')*+"""

_CHUNK_BYTES = limits.MEGABYTE
_MAX_PIECE_BYTES = 50 * limits.MEGABYTE
_MAX_PARTS = 20_000
# Deflate reaches 1000 to 1 on a bomb; a sheet of nothing but zeros stays near 300.
_MAX_PACKING_RATIO = 500

_UNNUMBERED = re.compile(rb'<%s(?:row(?! r="\d+")|c(?! r="[A-Z]{1,3}\d+"))[\s/>]' % PREFIX)
_ROW_OR_CELL = re.compile(rb"<(%s(?:(row)|c))(?=[\s/>])(%s)" % (PREFIX, ATTRIBUTES))
_POSITION = re.compile(rb"""\sr\s*=\s*["']\$?([A-Za-z]{0,3})\$?(\d{1,9})["']""")
_ROW_START = re.compile(rb"<%srow[\s/>]" % PREFIX)


@cache
def column_letters(number: int) -> str:
    """A for 1, AA for 27."""
    return column_letters((number - 1) // 26) + chr(65 + (number - 1) % 26) if number else ""


def column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters.upper())))


@contextmanager
def opened(path: Path) -> Iterator[zipfile.ZipFile]:
    """The archive, if it unpacks to a sane size. Damage that is met while it is open becomes an InputError."""
    try:
        with zipfile.ZipFile(path) as archive:
            _check_archive(archive.infolist(), path.stat().st_size)
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError, etree.XMLSyntaxError):
        raise limits.damaged() from None


def _check_archive(parts: list[zipfile.ZipInfo], packed: int) -> None:
    if any(part.flag_bits & 1 for part in parts):
        raise limits.encrypted()
    allowed = min(limits.MAX_UNPACKED_BYTES, max(_MAX_PIECE_BYTES, packed * _MAX_PACKING_RATIO))
    if len(parts) > _MAX_PARTS or sum(part.file_size for part in parts) > allowed:
        raise limits.unpacks_too_far()
    if any(part.header_offset < 0 for part in parts):
        raise limits.damaged()


class Package:
    """A workbook's main parts, by their names in the archive."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self._names = {name.replace("\\", "/").lstrip("/").lower(): name for name in archive.namelist()}
        self.workbook = self._related("").get("officeDocument") or self.find("xl/workbook.xml")
        related = self._related(self.workbook)
        self.styles = related.get("styles")
        self.strings = related.get("sharedStrings")
        self.sheets: dict[str, str] = {}
        for sheet in self.parse(self.workbook).iterfind("{*}sheets/{*}sheet"):
            link = next((value for key, value in sheet.items() if key.endswith("}id")), "")
            if link in related:
                self.sheets[sheet.get("name", "")] = related[link]

    def find(self, name: str) -> str:
        if name.lower() not in self._names:
            raise limits.damaged()
        return self._names[name.lower()]

    def links_of(self, part: str) -> str:
        folder, name = posixpath.split(part.replace("\\", "/"))
        return self.find(posixpath.join(folder, "_rels", f"{name}.rels"))

    def parse(self, part: str) -> etree._Element:
        if self.archive.getinfo(part).file_size > _MAX_PIECE_BYTES:
            raise limits.unpacks_too_far()
        return etree.fromstring(self.archive.read(part), etree.XMLParser(resolve_entities=False))

    def _related(self, part: str) -> dict[str, str]:
        """The parts that `part` links to, both by the link's id and by its kind."""
        related = {}
        folder = posixpath.dirname(part.replace("\\", "/"))
        for link in self.parse(self.links_of(part)).iterfind("{*}Relationship"):
            target = posixpath.normpath(posixpath.join(folder, unquote(link.get("Target", "")))).lstrip("/")
            if name := self._names.get(target.lower()):
                related[link.get("Id", "")] = related[posixpath.basename(link.get("Type", ""))] = name
        return related

    def sheet_chunks(self, part: str) -> Iterator[bytes]:
        """A sheet's XML, cut only between rows, with `r="..."` as the first attribute of every row and cell.

        Nearly every program writes that form, so patterns can rely on it; files that differ are rewritten to it.
        """
        numbering = _Numbering()
        with self.archive.open(part) as stream:
            for chunk in cut_before(_ROW_START, stream):
                yield numbering.apply(chunk)


def cut_before(tag: re.Pattern[bytes], stream: IO[bytes]) -> Iterator[bytes]:
    """The stream in pieces of about a megabyte, each but the first starting at `tag`."""
    held = b""
    while block := stream.read(_CHUNK_BYTES):
        if found := tag.search(block):
            yield held + block[: found.start()]
            held = block[found.start() :]
        elif len(held := held + block) > _MAX_PIECE_BYTES:
            raise limits.unpacks_too_far()
    yield held


class _Numbering:
    """A row or cell without a position follows the one before it."""

    def __init__(self) -> None:
        self.row = self.column = 0

    def apply(self, chunk: bytes) -> bytes:
        if _UNNUMBERED.search(chunk):
            return _ROW_OR_CELL.sub(self._numbered, chunk)
        if rows := re.findall(rb'row r="(\d{1,9})"', chunk):
            self.row = int(rows[-1])
        return chunk

    def _numbered(self, tag: re.Match[bytes]) -> bytes:
        name, is_row, attributes = tag.groups()
        if stated := _POSITION.search(attributes):
            attributes = attributes[: stated.start()] + attributes[stated.end() :]
        if is_row:
            self.row, self.column = int(stated[2]) if stated else self.row + 1, 0
            return b'<%s r="%d"%s' % (name, self.row, attributes)
        self.column = column_number(stated[1]) if stated else self.column + 1
        limits.check_extent(1, self.column)
        row = int(stated[2]) if stated else self.row
        return b'<%s r="%s%d"%s' % (name, column_letters(self.column).encode(), row, attributes)
