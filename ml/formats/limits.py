"""How large a table may be, and the refusals that every format shares."""

from ml.messages import InputError, gettext_noop

MEGABYTE = 1 << 20
MAX_FILE_BYTES = 500 * MEGABYTE
MAX_UNPACKED_BYTES = 2000 * MEGABYTE
# XML that is held at once: one row, the styles, or what follows the rows of a sheet.
MAX_PIECE_BYTES = 50 * MEGABYTE
MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
# Rows times columns, empty cells included, since sheets are held as rectangles.
MAX_CELLS = 30_000_000


def check_extent(rows: int, columns: int, cells_held: int = 0) -> None:
    """Refuse a sheet of this size, given the cells of the sheets already read."""
    if rows > MAX_ROWS:
        raise InputError(gettext_noop("The file has more than %(limit)s rows. Split it up."), limit=f"{MAX_ROWS:,}")
    if columns > MAX_COLUMNS:
        raise InputError(gettext_noop("The file has more than %(limit)s columns."), limit=f"{MAX_COLUMNS:,}")
    if cells_held + rows * columns > MAX_CELLS:
        raise InputError(
            gettext_noop(
                "The data reaches row %(row)s and column %(column)s, which takes the file over %(limit)s cells. "
                "Delete any stray cell far from the table, or split the file up."
            ),
            row=rows,
            column=columns,
            limit=f"{MAX_CELLS:,}",
        )


def too_large(limit: int = MAX_FILE_BYTES) -> InputError:
    return InputError(gettext_noop("The file is larger than %(limit)s MB. Split it up."), limit=limit // MEGABYTE)


def damaged() -> InputError:
    return InputError(
        gettext_noop("The file is damaged or is not an Excel workbook. Open it in Excel and save it again as .xlsx.")
    )


def encrypted() -> InputError:
    return InputError(gettext_noop("The file is encrypted with a password. Save a copy without the password."))


def empty() -> InputError:
    return InputError(gettext_noop("The file is empty."))


def unpacks_too_far() -> InputError:
    return InputError(
        gettext_noop("The workbook is too large once unpacked, and may be a zip bomb. Split it into smaller files.")
    )


def no_such_sheet(name: str) -> InputError:
    return InputError(gettext_noop("The file has no sheet named %(name)s."), name=name)
