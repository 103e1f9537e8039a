"""Where a record id occurs."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from clinic.files import data_path
from clinic.records.layouts import ID_HEADERS
from clinic.spreadsheets.blanking import merged_downwards
from ml import tables
from ml.formats.cells import column_letters
from ml.messages import InputError

# A shorter id is usually a running number, which names different patients in different files.
DISTINCTIVE_LENGTH = 5
_ID_HEADER = re.compile(r"[一-鿿]{1,6}(?:号|号码|id)|[a-z]{0,9}(?:id|no\.?|number)|mrn")


@dataclass(frozen=True)
class Finding:
    """Some rows of one holder, which is an upload or a consultation. It says nothing of what they hold.

    `as_id` is true where the id is the rows' own, and false where it only occurs in a cell. A file that cannot be
    read is a finding without rows.
    """

    holder: int
    rows: list[int] = field(default_factory=list)
    as_id: bool = True
    column: str = ""
    file: str = ""
    sheet: str = ""


class RecordId:
    def __init__(self, text: str) -> None:
        self.text = _folded(text)
        self.is_distinctive = len(self.text) >= DISTINCTIVE_LENGTH
        self._token = re.compile(rf"(?<![a-z0-9])(?<!\d\.){re.escape(self.text)}(?![a-z0-9]|\.\d)")

    def equals(self, cell: str) -> bool:
        return _folded(cell) == self.text

    def occurs_in(self, text: str) -> bool:
        return self.is_distinctive and bool(self._token.search(_folded(text)))

    def in_file(self, holder: int, file: str, id_columns: Mapping[str, int | None]) -> Iterator[Finding]:
        """A finding for each column of each sheet. `id_columns` are those that its owner chose, by sheet."""
        try:
            for sheet in tables.read_sheets(data_path(file)):
                yield from self._in_sheet(holder, file, sheet, id_columns.get(sheet.name))
        except InputError, FileNotFoundError:
            yield Finding(holder, file=file)

    def _in_sheet(self, holder: int, file: str, sheet: tables.Sheet, chosen: int | None) -> Iterator[Finding]:
        candidates = [(number, row) for number, row in enumerate(sheet.rows, 1) if self.text in _folded("\0".join(row))]
        if not candidates:
            return
        # A sheet without a header has a patient's cells in that row, so only a title known as an id's is repeated.
        header = sheet.rows[tables.find_header(sheet.rows, ID_HEADERS)]
        titles = {index: title for index, title in enumerate(header) if _ID_HEADER.fullmatch(tables.header_key(title))}
        merged = merged_downwards(data_path(file), sheet.name)
        found: dict[tuple[int, bool], list[int]] = defaultdict(list)
        for number, row in candidates:
            own = [index for index in (chosen, *titles) if index is not None and self.equals("".join(row[index:][:1]))]
            for index in own[:1] or [index for index, cell in enumerate(row) if self.occurs_in(cell)][:1]:
                # The visits of one patient often stand beside one merged id.
                found[index, bool(own)] += range(number, min(merged.get((number, index), number), len(sheet.rows)) + 1)
        for (index, as_id), rows in found.items():
            yield Finding(holder, rows, as_id, titles.get(index, column_letters(index + 1)), file, sheet.name)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().strip()
