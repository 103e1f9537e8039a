"""An .xlsx being written: a copy of another, part for part, with sheets and styles added."""

import io
import posixpath
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import IO

from lxml import etree

from clinic.spreadsheets.markup import Bodies
from ml.formats import limits, package

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f"{_SCHEMAS}/spreadsheetml/2006/main"
_LINKS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_STRICT_LINKS = "http://purl.oclc.org/ooxml/officeDocument/relationships"
_CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.%s+xml"
_TYPES_PART = "[Content_Types].xml"

_BLANK_PARTS = {
    _TYPES_PART: f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    '<Default Extension="xml" ContentType="application/xml"/>'
    f'<Override PartName="/xl/workbook.xml" ContentType="{_CONTENT_TYPE % "sheet.main"}"/></Types>',
    "_rels/.rels": f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">'
    f'<Relationship Id="rId1" Type="{_LINKS}/officeDocument" Target="xl/workbook.xml"/></Relationships>',
    "xl/workbook.xml": f'<workbook xmlns="{_MAIN}" xmlns:r="{_LINKS}"><workbookPr/><sheets/></workbook>',
    "xl/_rels/workbook.xml.rels": f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships"/>',
}
_BLANK_STYLES = (
    '<styleSheet xmlns="%s"><fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill>'
    '</fills><borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
    '<cellXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/></cellXfs>'
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
)

_MAX_NAME_UNITS = 31
_NOT_IN_NAMES = re.compile("[\\[\\]:*?/\\\\\0-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_FIRST_CUSTOM_FORMAT = 164


@contextmanager
def written(out: Path, source: Path | None = None) -> Iterator[Workbook]:
    """A copy of `source`, or a workbook with no sheets, to add to. It appears at `out` whole or not at all."""
    with (
        replacing(out) as draft,
        source.open("rb") if source else _blank() as file,
        package.opened(file) as original,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        book = Workbook(package.Package(original), archive, draft.parent)
        yield book
        book.finish()


@contextmanager
def replacing(out: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".export-") as folder:
        yield Path(folder, out.name)
        Path(folder, out.name).replace(out)


def _blank() -> io.BytesIO:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, xml in _BLANK_PARTS.items():
            archive.writestr(name, f'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n{xml}')
    return file


class Workbook:
    def __init__(self, source: package.Package, archive: zipfile.ZipFile, scratch: Path) -> None:
        self.source = source
        self.bodies = Bodies()
        self._archive = archive
        self._scratch = scratch
        self._edited: dict[str, etree._Element] = {}
        self._types = self._edit(source.find(_TYPES_PART))
        self._links = self._edit(source.links_of(source.workbook))
        self._root = self._edit(source.workbook)
        self.namespace: str = etree.QName(self._root).namespace
        self._link_namespace = _LINKS if self.namespace == _MAIN else _STRICT_LINKS
        if source.styles:
            self._styles = self._edit(source.styles)
        else:
            self._styles = etree.fromstring(_BLANK_STYLES % self.namespace)
            self._edited[self._add_part("styles")[0]] = self._styles
        self.bold = self._add_bold()
        if self._root.find("{*}bookViews") is None:  # a frozen header refers to the first view
            self._root.find("{*}sheets").addprevious(views := _append(self._root, "bookViews"))
            _append(views, "workbookView")

    def spool(self) -> IO[bytes]:
        """Room on disk for a sheet's rows, since what precedes them in the file depends on them."""
        return tempfile.TemporaryFile(dir=self._scratch, buffering=limits.MEGABYTE // 4)

    def add_sheet(self, title: str, *, hidden: bool = False) -> str:
        """List a new sheet after the others, and return the name of the part to write it to."""
        sheets = self._root.find("{*}sheets")
        part, link = self._add_part("worksheet")
        name = _sheet_name(title, {sheet.get("name", "").casefold() for sheet in sheets})
        number = 1 + max((int(sheet.get("sheetId", 0)) for sheet in sheets), default=0)
        sheet = _append(sheets, "sheet", name=name, sheetId=str(number), state="hidden" if hidden else "visible")
        sheet.set(f"{{{self._link_namespace}}}id", link)
        return part

    def write_sheet(self, part: str, head: bytes, rows: IO[bytes], tail: bytes) -> None:
        size = len(head) + rows.tell() + len(tail)
        rows.seek(0)
        with self._open(part, size) as stream:
            stream.write(head)
            shutil.copyfileobj(rows, stream, limits.MEGABYTE)
            stream.write(tail)

    def add_number_format(self, code: str) -> int:
        """A style that shows numbers so. Only for a workbook that began blank."""
        formats = self._styles.find("{*}numFmts")
        if formats is None:
            self._styles.insert(0, formats := _append(self._styles, "numFmts"))
        number = str(_FIRST_CUSTOM_FORMAT + len(formats))
        _append(formats, "numFmt", numFmtId=number, formatCode=re.sub("[\0-\x1f\ufffe\uffff]", "", code))
        _recount(formats)
        return self._add_style(numFmtId=number, applyNumberFormat="1")

    def count_dates_from_1904(self) -> None:
        self._root.find("{*}workbookPr").set("date1904", "1")

    def finish(self) -> None:
        for part, root in self._edited.items():
            self._archive.writestr(part, etree.tostring(root, encoding="UTF-8", xml_declaration=True, standalone=True))
        done = set(self._archive.namelist())
        for part in dict.fromkeys(self.source.archive.namelist()):
            info = self.source.archive.getinfo(part)
            if part not in done and not info.is_dir():
                with self.source.archive.open(info) as original, self._open(part, info.file_size) as copy:
                    shutil.copyfileobj(original, copy, limits.MEGABYTE)

    def _open(self, part: str, size: int) -> IO[bytes]:
        # Older programs cannot read zip64, so it is used only where it must be.
        return self._archive.open(part, "w", force_zip64=size > 2000 * limits.MEGABYTE)

    def _edit(self, part: str) -> etree._Element:
        self._edited[part] = self.source.parse(part)
        return self._edited[part]

    def _add_part(self, kind: str) -> tuple[str, str]:
        """Declare a new part of the workbook. Returns its name and the id of the link to it."""
        folder = posixpath.dirname(self.source.workbook)
        taken = {name.lower() for name in self.source.archive.namelist()}
        taken |= {entry.get("PartName", "").lstrip("/").lower() for entry in self._types}
        targets = (f"worksheets/sheet{n}.xml" if kind == "worksheet" else f"styles{n - 1 or ''}.xml" for n in count(1))
        target = next(target for target in targets if posixpath.join(folder, target).lower() not in taken)
        links = {link.get("Id") for link in self._links}
        link = next(f"rId{n}" for n in count(1) if f"rId{n}" not in links)
        part = posixpath.join(folder, target)
        _append(self._links, "Relationship", Id=link, Type=f"{self._link_namespace}/{kind}", Target=target)
        _append(self._types, "Override", PartName=f"/{part}", ContentType=_CONTENT_TYPE % kind)
        return part, link

    def _add_bold(self) -> int:
        fonts = self._styles.find("{*}fonts/{*}font/..")
        if fonts is None or self._styles.find("{*}cellXfs/{*}xf") is None:
            return 0
        font = _append(fonts, "font")
        _append(font, "b")
        for setting in fonts.find("{*}font").iterchildren("{*}sz", "{*}name"):
            etree.SubElement(font, setting.tag, setting.attrib)
        return self._add_style(fontId=str(_recount(fonts) - 1), applyFont="1")

    def _add_style(self, **settings: str) -> int:
        styles = self._styles.find("{*}cellXfs")
        _append(styles, "xf", **{"numFmtId": "0", "fontId": "0", "fillId": "0", "borderId": "0"} | settings)
        return _recount(styles) - 1


def _append(parent: etree._Element, tag: str, /, **attributes: str) -> etree._Element:
    return etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, tag), attributes)


def _recount(parent: etree._Element) -> int:
    children = len(parent.findall("*"))
    parent.set("count", str(children))
    return children


def _sheet_name(title: str, taken: set[str]) -> str:
    """The closest name that Excel allows and that is free. Excel keeps History for itself."""
    units = _NOT_IN_NAMES.sub(" ", title).strip("' ").encode("utf-16-le")
    endings = (f" ({n})" if n > 1 else "" for n in count(1))
    names = (
        (units[: 2 * (_MAX_NAME_UNITS - len(ending))].decode("utf-16-le", "ignore").rstrip("' ") or "Sheet") + ending
        for ending in endings
    )
    return next(name for name in names if name.casefold() not in taken and name.casefold() != "history")
