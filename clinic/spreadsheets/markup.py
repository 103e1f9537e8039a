"""Values as the XML of cells and rows.

The XML is written here because openpyxl and XlsxWriter take microseconds for each cell, and an export has millions.
A cell's *body* is all that follows `<c r="A1"`, so that equal values share one body wherever they stand.
"""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from numbers import Integral

from clinic.spreadsheets.contents import Table, Value
from ml.formats.cells import column_letters

EMPTY = "/>"
MAX_CELL_CHARACTERS = 32_767

# Exports are not translated as a whole, so these few words are in both languages.
_LONG_TEXT = "超长文本 Long text"
_LONG_TEXT_HEADER = ("编号 Number", "分段 Part", "文本 Text")
_PIECE_CHARACTERS = 16_000  # fits even if Excel counts each character twice, as it does rare ones
_CACHED_BODIES = 50_000

_NEEDS_CARE = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff&<>_]")
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_INSIDE_ESCAPE = re.compile("(?<=_)(?=x[0-9A-Fa-f]{4})")


class Bodies(dict[Value, str]):
    """`bodies[value]` is the body of a cell. Text too long for one cell is collected for a sheet of its own."""

    def __init__(self) -> None:
        super().__init__()
        self._long_texts: list[str] = []

    def __missing__(self, value: Value) -> str:
        body = self._text(value) if isinstance(value, str) else _number(value)
        if len(body) < 200:
            if len(self) == _CACHED_BODIES:
                self.clear()
            self[value] = body
        return body

    def _text(self, text: str) -> str:
        if not text:
            return EMPTY
        if len(text) > _PIECE_CHARACTERS and len(text.encode("utf-16-le", "replace")) > 2 * MAX_CELL_CHARACTERS:
            self._long_texts.append(text)
            text = f"{text[:_PIECE_CHARACTERS]}… [{_LONG_TEXT} {len(self._long_texts)}]"
        return f' t="inlineStr"><is>{_runs(text)}</is></c>'

    def long_texts(self) -> list[Table]:
        rows = [
            (number, part, text[start : start + _PIECE_CHARACTERS])
            for number, text in enumerate(self._long_texts, 1)
            for part, start in enumerate(range(0, len(text), _PIECE_CHARACTERS), 1)
        ]
        return [Table(_LONG_TEXT, _LONG_TEXT_HEADER, rows)] if rows else []


def _number(value: float | None) -> str:
    if isinstance(value, int | Integral):
        return f"><v>{int(value)}</v></c>"
    return f"><v>{float(value)!r}</v></c>" if value is not None and math.isfinite(value) else EMPTY


def _runs(text: str) -> str:
    if not _NEEDS_CARE.search(text):
        return f"<t>{text}</t>" if text.isprintable() and " " not in text else f'<t xml:space="preserve">{text}</t>'
    # Excel reads _x000D_ as an escape. Readers disagree on how to escape that, but all keep it if it spans two runs.
    runs = [f'<t xml:space="preserve">{_escaped(run)}</t>' for run in _INSIDE_ESCAPE.split(text)]
    return runs[0] if len(runs) == 1 else "".join(f"<r>{run}</r>" for run in runs)


def _escaped(text: str) -> str:
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("\r", "&#13;")
    return _NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", _SURROGATE.sub("\ufffd", text))


def styled(style: int, body: str) -> str:
    return f' s="{style}"{body}' if style else body


def cells(row: int | str, bodies: Iterable[str], first_column: int = 1) -> str:
    return placed_cells(row, enumerate(bodies, first_column))


def placed_cells(row: int | str, bodies: Iterable[tuple[int, str]]) -> str:
    """Each body comes with the number of its column."""
    number = str(row)
    return "".join([f'<c r="{column_letters(column)}{number}"{body}' for column, body in bodies if body != EMPTY])


def widths(rows: Sequence[Sequence[Value]], count: int) -> list[float]:
    """Column widths that suit these sample rows, in Excel's unit: one digit."""
    return [
        min(50, 2 + max([6, *(_display_width(row[column]) for row in rows if column < len(row))]))
        for column in range(count)
    ]


def _display_width(value: Value) -> int:
    if not isinstance(value, str):
        return min(11, len(str(value)))
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in value[:50])


def column(number: int, width: float) -> str:
    return f'<col min="{number}" max="{number}" width="{width:g}" customWidth="1"/>'
