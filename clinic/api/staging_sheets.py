from collections.abc import Mapping, Sequence
from dataclasses import replace

from clinic.records.naming import Sheets, candidates, column_index
from clinic.staging.layouts import Layout, guess_layout


def named_layout(
    sheets: Sheets,
    sheet: str | None = None,
    header_row: int | None = None,
    columns: Sequence[Mapping[str, str]] = (),
    edition: object = None,
) -> Layout:
    """The guess, except that what is said to be in a named column is in no other."""
    guess = guess_layout(candidates(sheets, sheet, header_row), sheet, header_row)
    named = {column_index(guess.titles, column["title"]): column["holds"] for column in columns}
    holds = [named.get(index, "" if held in named.values() else held) for index, held in enumerate(guess.holds)]
    return replace(guess, holds=holds, edition=str(edition or ""))
