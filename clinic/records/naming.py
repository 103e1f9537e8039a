"""A layout from columns that a program names by their headers, where the page has a person choose them."""

from collections.abc import Sequence
from dataclasses import replace

from clinic.records.layouts import Column, Layout, column_titles, guess_layout
from ml.formats.limits import no_such_sheet
from ml.messages import InputError, gettext_noop
from ml.tables import header_key

Sheets = dict[str, list[list[str]]]
# A header, how its cells split, and its track. Running text has no track.
Named = tuple[str, str, int | None]


def candidates(sheets: Sheets, sheet: str | None, header_row: int | None) -> Sheets:
    """The sheets that fit what was given."""
    if sheet and sheet not in sheets:
        raise no_such_sheet(sheet)
    fitting = {name: sheets[name] for name in ([sheet] if sheet else sheets) if len(sheets[name]) >= (header_row or 0)}
    if not fitting:
        raise InputError(gettext_noop("The sheet ends before row %(row)s."), row=header_row or 0)
    return fitting


def named_layout(
    sheets: Sheets,
    sheet: str | None = None,
    header_row: int | None = None,
    columns: Sequence[Named] = (),
    id_column: str | None = None,
) -> Layout:
    """Whatever is not given is guessed. Naming any column ends the guessing of columns."""
    guess = guess_layout(
        candidates(sheets, sheet, header_row), sheet, header_row, [title for title, _splitting, _track in columns]
    )
    titles = column_titles(sheets[guess.sheet], guess.header_row)
    chosen = {}
    for title, splitting, track in columns:
        index = column_index(titles, title)
        chosen[index] = Column(index, titles[index], splitting, track)
    if len(chosen) < len(columns):
        raise InputError(gettext_noop("A column is named twice."))
    return replace(
        guess,
        columns=[chosen[index] for index in sorted(chosen)] or guess.columns,
        id_column=column_index(titles, id_column) if id_column else guess.id_column,
    )


def column_index(titles: Sequence[str], title: str) -> int:
    keys = [header_key(found) for found in titles]
    if keys.count(header_key(title)) != 1:
        raise InputError(gettext_noop("The sheet does not have exactly one column headed %(title)s."), title=title)
    return keys.index(header_key(title))
