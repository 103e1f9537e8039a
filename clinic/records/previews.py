"""The first rows of each sheet of a file, which a worker reads so that its owner can choose columns."""

from pathlib import Path

from ml import tables

ROWS = 40
CHARACTERS = 300


def read_preview(path: Path) -> list[tuple[str, list[list[str]]]]:
    """Pairs of name and rows, since PostgreSQL would reorder the keys of an object."""
    return [
        (sheet.name, [[cell[:CHARACTERS] for cell in row] for row in sheet.rows])
        for sheet in tables.read_sheets(path, max_rows=ROWS)
    ]
