"""The one place that reads tables: .xlsx, .xls, .csv, .tsv and .txt, as people really save them."""

import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ml.formats import limits, package, text, xls, xlsx
from ml.formats.cells import column_letters, rectangle
from ml.formats.limits import MAX_CELLS, MAX_COLUMNS, MAX_FILE_BYTES, MAX_ROWS, MAX_UNPACKED_BYTES
from ml.messages import InputError, gettext_noop

__all__ = [
    "MAX_CELLS",
    "MAX_COLUMNS",
    "MAX_FILE_BYTES",
    "MAX_ROWS",
    "MAX_UNPACKED_BYTES",
    "SUFFIXES",
    "Row",
    "Sheet",
    "check_file",
    "file_format",
    "find_header",
    "header_key",
    "read_columns",
    "read_sheet",
    "read_sheets",
]

SUFFIXES = (".xlsx", ".xls", ".csv", ".tsv", ".txt")

_HEADER_SEARCH_ROWS = 30


@dataclass(frozen=True)
class Sheet:
    """`rows[i][j]` is Excel's row i + 1, column j + 1. Rows are equally long, and their text is unchanged."""

    name: str
    rows: list[list[str]]


@dataclass(frozen=True)
class Row:
    """`number` is the row's number in Excel."""

    number: int
    values: dict[str, str]


def check_file(path: Path) -> None:
    """The checks that are quick enough for a web request. Reading can still find other faults."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(
            gettext_noop("This kind of file cannot be read. Use one of these: %(suffixes)s."),
            suffixes=", ".join(SUFFIXES),
        )
    size = path.stat().st_size
    if size == 0:
        raise limits.empty()
    if size > MAX_FILE_BYTES:
        raise limits.too_large()
    if file_format(path) == "xlsx":
        with path.open("rb") as file, package.opened(file):
            pass


def file_format(path: Path) -> Literal["xlsx", "xls", "text"]:
    """What the file really is. Hospital systems give the name .xls to workbooks of both kinds, and to text."""
    with path.open("rb") as file:
        start = file.read(4096)
    if start.startswith(b"PK\x03\x04"):
        return "xlsx"
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        return "xls"
    suffix = path.suffix.lower()
    is_markup = start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith((b"<", b"MIME-Version"))
    if suffix == ".xlsx" or (suffix == ".xls" and (is_markup or b"\t" not in start)):
        raise limits.damaged()
    return "text"


def read_sheets(path: Path, *, max_rows: int | None = None) -> list[Sheet]:
    """Every sheet, empty ones included. `max_rows` keeps only the top of each, for a preview."""
    sheets = _read(path, None, max_rows)
    if not any(cell.strip() for sheet in sheets for row in sheet.rows for cell in row):
        raise limits.empty()
    return sheets


def read_sheet(path: Path, name: str) -> Sheet:
    for sheet in _read(path, name, None):
        if sheet.name == name:
            return sheet
    raise limits.no_such_sheet(name)


def _read(path: Path, only: str | None, max_rows: int | None) -> list[Sheet]:
    check_file(path)
    kind = file_format(path)
    if kind == "text":
        return [Sheet(text.SHEET_NAME, rectangle(text.read(path, max_rows)))]
    reader = xlsx.read if kind == "xlsx" else xls.read
    return [Sheet(name, rows) for name, rows in reader(path, only, max_rows).items()]


def header_key(text: str) -> str:
    """A header without its case, character width, spaces and invisible characters, for comparing."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return "".join(c for c in folded if not (c.isspace() or c == "_" or unicodedata.category(c) == "Cf"))


def find_header(rows: Sequence[Sequence[str]], names: Iterable[str] = ()) -> int:
    """The index of the header row, or 0 if every row is blank.

    It is the first row with the most of `names`. Failing that, it is the first that is about as full as the
    table, which titles and notes are not. A title repeated across its merged cells counts as one cell.
    """
    wanted = {header_key(name) for name in names}
    cells: dict[int, set[str]] = {}
    for index, row in enumerate(rows):
        if filled := {cell.strip() for cell in row} - {""}:
            cells[index] = filled
            if len(cells) == _HEADER_SEARCH_ROWS:
                break
    if not cells:
        return 0
    fullest = max(map(len, cells.values()))
    named = {index: len(wanted & {header_key(cell[:200]) for cell in row}) for index, row in cells.items()}
    if most := max(named.values()):
        candidates = [index for index in cells if named[index] == most]
        return next((index for index in candidates if 2 * len(cells[index]) > fullest), candidates[0])
    counts = sorted(map(len, cells.values()))
    # A side note must not make a one-column table look wider, and a header is rarely emptier than a usual row.
    usual = counts[len(counts) // 2]
    if usual == 1 and fullest > 1 and len(cells) > 5:
        return next((index for index in list(cells)[:4] if len(cells[index]) == fullest), next(iter(cells)))
    needed = max(min(2, fullest), 0.7 * usual)
    return next(index for index in cells if len(cells[index]) >= needed)


def read_columns(path: Path, columns: Mapping[str, Sequence[str]], required: Collection[str]) -> list[Row]:
    """The rows under the header, as stripped values. `columns` maps each field to the headers that may name it."""
    fields = {header_key(name): field for field, names in columns.items() for name in names}
    check_file(path)
    sheets = [_text_under_header(path, fields)] if file_format(path) == "text" else read_sheets(path)
    sheet, header = _find_table(sheets, fields, columns, required)
    places: dict[str, int] = {}
    for place, name in enumerate(sheet.rows[header]):
        if (field := fields.get(header_key(name))) is None:
            continue
        if field in places:
            raise InputError(
                gettext_noop("Columns %(first)s and %(second)s both have a header for %(name)s. Keep only one."),
                first=column_letters(places[field] + 1),
                second=column_letters(place + 1),
                name=name.strip(),
            )
        places[field] = place

    absent = dict.fromkeys(columns, "")
    repeated_header = {field: sheet.rows[header][place].strip() for field, place in places.items()}
    rows = []
    for number, row in enumerate(sheet.rows[header + 1 :], header + 2):
        values = {field: row[place].strip() for field, place in places.items()}
        if any(values.values()) and values != repeated_header:
            rows.append(Row(number, absent | values))
    return rows


def _text_under_header(path: Path, names: Collection[str]) -> Sheet:
    """Known headers show how many cells a line should have, which the lines alone can leave in doubt."""
    rows = text.read(path)
    header = find_header(rows, names)
    if rows and any(header_key(cell) in names for cell in rows[header]):
        if len(rows[header]) > 1:
            text.refuse_shifted_cells(rows, header)
        elif any(len(row) > 1 for row in rows):
            rows = text.read(path, one_column=True)
    return Sheet(text.SHEET_NAME, rectangle(rows))


def _find_table(
    sheets: list[Sheet], fields: Mapping[str, str], columns: Mapping[str, Sequence[str]], required: Collection[str]
) -> tuple[Sheet, int]:
    """The one sheet that has the required headers, and the index of its header row."""
    tables = []
    closest: set[str] = set()
    for sheet in sheets:
        if not sheet.rows:
            continue
        header = find_header(sheet.rows, fields)
        present = {fields[key] for key in map(header_key, sheet.rows[header]) if key in fields}
        closest = max(closest, present, key=len)
        if present and present.issuperset(required):
            tables.append((sheet, header))
    if not tables:
        missing = [field for field in columns if field not in closest and (field in required or not required)]
        raise InputError(
            gettext_noop("The file lacks a column with this header: %(headers)s."),
            headers="; ".join(" / ".join(columns[field]) for field in missing),
        )
    filled = [(sheet, header) for sheet, header in tables if any(map(any, sheet.rows[header + 1 :]))]
    if len(filled) > 1:
        raise InputError(
            gettext_noop("Several sheets have these columns: %(sheets)s. Keep only one of them in the file."),
            sheets=", ".join(sheet.name for sheet, _ in filled),
        )
    return (filled or tables)[0]
