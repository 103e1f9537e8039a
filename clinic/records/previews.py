"""The first rows of each sheet of a file, which a worker reads so that its owner can choose columns."""

from pathlib import Path

from django.http import HttpRequest

from clinic.jobs.work import Work
from clinic.records.models import KeptSheet
from clinic.web.pages import query_number
from ml import tables

ROWS = 40
CHARACTERS = 300


def read_preview(path: Path) -> list[tuple[str, list[list[str]]]]:
    """Pairs of name and rows, since PostgreSQL would reorder the keys of an object."""
    return [
        (sheet.name, [[cell[:CHARACTERS] for cell in row] for row in sheet.rows])
        for sheet in tables.read_sheets(path, max_rows=ROWS)
    ]


def save_preview(work: Work, sheet: KeptSheet) -> None:
    preview = read_preview(sheet.path)
    with work.commit():
        sheet.row.update(preview=preview)


def picked(request: HttpRequest, sheets: dict[str, list[list[str]]]) -> tuple[str | None, int | None]:
    """The sheet and header row that `records/sheet_picker.html` asked for. What is None is left to be guessed."""
    sheet, header_row = request.GET.get("sheet"), query_number(request, "header_row")
    if sheet not in sheets:
        return None, None
    return sheet, header_row if (header_row or 0) <= len(sheets[sheet]) else None
