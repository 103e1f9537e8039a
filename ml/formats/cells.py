"""Cells as a person saw them: column letters, and typed values as text."""

import datetime
import re
from functools import cache

_LEADING_ZEROS = re.compile(r"(0{2,30})(?:_.|;.*)?")


@cache
def column_letters(number: int) -> str:
    """A for 1, AA for 27."""
    return column_letters((number - 1) // 26) + chr(65 + (number - 1) % 26) if number else ""


def column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters.upper())))


def rectangle(rows: list[list[str]]) -> list[list[str]]:
    """The same rows, padded in place to equal length."""
    width = max(map(len, rows), default=0)
    for row in rows:
        row.extend([""] * (width - len(row)))
    return rows


def padded_digits(number_format: str) -> int:
    """How many digits a format such as 00000 pads to; 0 for any other format."""
    match = _LEADING_ZEROS.fullmatch(number_format)
    return len(match[1]) if match else 0


def pad(text: str, digits: int) -> str:
    return text.zfill(digits) if text.isdigit() else text


def shown(value: object) -> str:
    if isinstance(value, str):
        return value.replace("\0", "")
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float):
        # Excel shows 15 significant digits, which hides binary rounding.
        return str(int(value)) if value.is_integer() and abs(value) < 1e20 else f"{value:.15g}"
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
    if isinstance(value, datetime.time):
        return value.isoformat("seconds")
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)
