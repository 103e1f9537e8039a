"""Text files: finding the separator and the quoting, and cutting rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import charset_normalizer

from ml.formats import limits
from ml.messages import InputError, gettext_noop

SHEET_NAME = "Sheet1"

_ENCODINGS = ["utf_8", "utf_16", "gb18030", "big5"]
_SAMPLE_CHARACTERS = 500_000
_SAMPLE_ROWS = 1000
_ONE_COLUMN = "\0"  # never in decoded text, so it separates nothing
_DECLARED_SEPARATOR = re.compile(r'"?sep=([^\r\n])"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)
# A short word alone on the first line, unless it ends as the names of tables and lists do.
_BARE_HEADER = re.compile(r"\s*+(?:\w{1,4}(?<![表单录库集])|[A-Za-z_]+)(?:\r\n?|\n)(?![\r\n])")

csv.field_size_limit(limits.MAX_FILE_BYTES)


def read(path: Path, max_rows: int | None = None, *, one_column: bool = False) -> list[list[str]]:
    """Each row with as many cells as its line has."""
    text = _decode(path.read_bytes())
    if not re.search(r'[^\s,;"]', text):
        raise limits.empty()
    if declared := _DECLARED_SEPARATOR.match(text):
        text, separator = text[declared.end() :], declared[1]
    else:
        separator = _find_separator(text[:_SAMPLE_CHARACTERS], is_csv=path.suffix.lower() == ".csv")
    if one_column:
        separator = _ONE_COLUMN
    quoted = separator not in ("\t", _ONE_COLUMN) or _is_quoted(text, separator)

    rows: list[list[str]] = []
    width = 0
    try:
        for row in islice(_cut(text, separator, quoted=quoted, strict=True), max_rows):
            rows.append(row)
            width = max(width, len(row))
            limits.check_extent(len(rows), width)
    except csv.Error:
        raise InputError(
            gettext_noop('Row %(row)s has a quotation mark (") that is not closed at the end of its cell.'),
            row=len(rows) + 1,
        ) from None
    if widths := [len(row) for row in rows[:_SAMPLE_ROWS] if len(row) > 1]:
        usual = _usual_width(widths)
        refuse_shifted_cells(rows, next(index for index, row in enumerate(rows) if len(row) >= usual))
    return rows


def _decode(data: bytes) -> str:
    # The default threshold takes text that is dense with rare characters or symbols, as clinical text is, for noise.
    match = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=0.5).best()
    if match is None:
        raise InputError(
            gettext_noop("The file is damaged, or its text encoding is unknown. Save it as CSV UTF-8 or as .xlsx.")
        )
    return str(match).replace("\0", "").lstrip("\ufeff").removesuffix("\x1a")


def _cut(text: str, separator: str, *, quoted: bool, strict: bool = False) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    return csv.reader(
        lines, delimiter=separator, quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE, strict=strict
    )


def _sample_rows(text: str, separator: str, *, quoted: bool) -> list[list[str]]:
    rows = islice(_cut(text[:_SAMPLE_CHARACTERS], separator, quoted=quoted), _SAMPLE_ROWS)
    return [row for row in rows if "".join(row).strip()]


def _find_separator(sample: str, *, is_csv: bool) -> str:
    """The separator that gives the most regular table. A tie goes to the one that is rarer in prose."""
    sample = sample.lstrip("\r\n")
    fits = {_ONE_COLUMN: 0.0}
    for separator in "\t;,":
        rows = _sample_rows(sample, separator, quoted=separator != "\t" or _is_quoted(sample, separator))
        in_prose = separator != "\t"
        # One short word over lines such as 头痛,发热 is their header, and not the title of a wider table.
        if in_prose and _BARE_HEADER.match(sample) and not _is_plainly_a_table(rows):
            continue
        fits[separator] = _fit([len(row) for row in rows], may_be_ragged=is_csv or not in_prose)
    return max(fits, key=fits.__getitem__)


def _is_plainly_a_table(rows: list[list[str]]) -> bool:
    """It has ids in its first column, or too many equally long rows for lists of terms."""
    widths = [len(row) for row in rows[1:]]
    return any(re.search(r"\d", row[0]) for row in rows) or (len(set(widths)) == 1 and sum(widths) >= 12)


def _fit(widths: list[int], *, may_be_ragged: bool) -> float:
    """How much rows with these numbers of cells look like a table: 0 if they do not, 2 at best."""
    titles = next((index for index, width in enumerate(widths) if width > 1), len(widths))
    has_footer = len(widths) > titles + 3 and widths[-1] == 1
    body = widths[titles : -1 if has_footer else None]
    if not body or len(body) < min(2 * titles, max(titles, 2)):
        return 0
    usual = _usual_width(body)
    regular = body.count(usual) / len(body)
    if not may_be_ragged:
        return 1 + regular if regular >= 0.95 and len(body) > 1 else 0
    cut = sum(width > 1 for width in body) / len(body)
    header_is_widest = body[0] == max(body) and (titles == 0 or cut > 0.8)
    every_line_is_cut = titles == 0 and cut == 1
    is_table = regular >= 0.8 or header_is_widest or every_line_is_cut
    return len(body) * cut / len(widths) + regular if is_table else 0


def _usual_width(widths: list[int]) -> int:
    return Counter(width for width in widths if width > 1).most_common(1)[0][0]


def _is_quoted(text: str, separator: str) -> bool:
    """Whether quotation marks wrap cells, as in Excel's files, or are part of the text."""
    if '"' not in text:
        return False
    edge = f"[^{separator}\r\n]"
    cell = re.compile(f'"(?<!{edge}")[^"]*+(?:""[^"]*+)*+(?:"(?!{edge})|\\Z)')
    cells = cell.findall(text)
    if sum(found.count('"') for found in cells) != text.count('"'):
        return False
    if any("\n" in found for found in cells):
        # Two stray marks can pair up across lines. Real line breaks in cells leave the lines uneven.
        widths = {len(row) for row in _sample_rows(text, separator, quoted=False)}
        if len(widths) == 1 and widths != {1}:
            return False
    return text.startswith('"') or any(re.search('[\t\r\n",;]', found[1:-1]) for found in cells)


def refuse_shifted_cells(rows: list[list[str]], header: int) -> None:
    """A separator typed inside an unquoted cell pushes the rest of its row under the wrong headers."""
    header_width = len(rows[header])
    for number, row in enumerate(islice(rows, header, None), header + 1):
        if len(row) > header_width and "".join(row[header_width:]).strip():
            raise InputError(
                gettext_noop(
                    "Row %(row)s has more cells than the header. If a cell contains the separator, such as a comma, "
                    "put that cell in quotation marks."
                ),
                row=number,
            )
