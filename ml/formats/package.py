"""The inside of an .xlsx: a zip of linked XML parts. Reading and exporting share it."""

import os
import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, NamedTuple
from urllib.parse import unquote

from lxml import etree

from ml.formats import limits

_MAX_PARTS = 20_000
# Deflate reaches 1000 to 1 on a bomb; a sheet of nothing but zeros stays near 300.
_MAX_PACKING_RATIO = 500


@contextmanager
def opened(file: BinaryIO) -> Iterator[zipfile.ZipFile]:
    """The archive, if it unpacks to a sane size. Damage that is met while it is open becomes an InputError."""
    try:
        with zipfile.ZipFile(file) as archive:
            _check_archive(archive.infolist(), file.seek(0, os.SEEK_END))
            yield archive
    except zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError, etree.XMLSyntaxError:
        raise limits.damaged() from None


def _check_archive(parts: list[zipfile.ZipInfo], packed: int) -> None:
    if any(part.flag_bits & 1 for part in parts):
        raise limits.encrypted()
    allowed = min(limits.MAX_UNPACKED_BYTES, max(limits.MAX_PIECE_BYTES, packed * _MAX_PACKING_RATIO))
    if len(parts) > _MAX_PARTS or sum(part.file_size for part in parts) > allowed:
        raise limits.unpacks_too_far()
    if any(part.header_offset < 0 for part in parts):
        raise limits.damaged()


class _Link(NamedTuple):
    id: str
    kind: str
    part: str


class Package:
    """A workbook's main parts, by their names in the archive."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self._names = {name.replace("\\", "/").lstrip("/").lower(): name for name in archive.namelist()}
        self.workbook = self.find(next((link.part for link in self._links("") if link.kind == "officeDocument"), ""))
        links = self._links(self.workbook)
        self.styles = next((link.part for link in links if link.kind == "styles"), None)
        self.strings = next((link.part for link in links if link.kind == "sharedStrings"), None)
        worksheets = {link.id: link.part for link in links if link.kind == "worksheet"}
        self.sheets: dict[str, str] = {}
        for sheet in self.parse(self.workbook).iterfind("{*}sheets/{*}sheet"):
            link = next((value for key, value in sheet.items() if key.endswith("}id")), "")
            if link in worksheets:
                self.sheets[sheet.get("name", "")] = worksheets[link]

    def find(self, name: str) -> str:
        if name.lower() not in self._names:
            raise limits.damaged()
        return self._names[name.lower()]

    def links_of(self, part: str) -> str:
        folder, name = posixpath.split(part.replace("\\", "/"))
        return self.find(posixpath.join(folder, "_rels", f"{name}.rels"))

    def read(self, part: str) -> bytes:
        if self.archive.getinfo(part).file_size > limits.MAX_PIECE_BYTES:
            raise limits.unpacks_too_far()
        with self.archive.open(part) as stream:
            return stream.read(limits.MAX_PIECE_BYTES)  # the stated size may be false

    def parse(self, part: str) -> etree._Element:
        return etree.fromstring(self.read(part), etree.XMLParser(resolve_entities=False))

    def _links(self, part: str) -> list[_Link]:
        links = []
        folder = posixpath.dirname(part.replace("\\", "/"))
        for link in self.parse(self.links_of(part)).iterfind("{*}Relationship"):
            target = posixpath.normpath(posixpath.join(folder, unquote(link.get("Target", "")))).lstrip("/")
            if name := self._names.get(target.lower()):
                links.append(_Link(link.get("Id", ""), posixpath.basename(link.get("Type", "")), name))
        return links
