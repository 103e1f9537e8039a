"""Writes of many plain rows. Building model instances for them would take ten times as long."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from django.db import connection, models

T = TypeVar("T")
ROWS_A_STATEMENT = 500


def chunks(values: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(values)
    while chunk := list(islice(remaining, size)):
        yield chunk


def insert_rows(model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    table, names = _quoted(model, columns)
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with connection.wrap_database_errors, cursor.copy(f"COPY {table} ({', '.join(names)}) FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            marks = ", ".join(["%s"] * len(names))
            cursor.executemany(f"INSERT INTO {table} ({', '.join(names)}) VALUES ({marks})", list(rows))


def create_rows(model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> list[int]:
    """Like `insert_rows`, but slower, and returns the new ids in the order of the rows."""
    table, names = _quoted(model, columns)
    marks, ids = f"({', '.join(['%s'] * len(names))})", []
    with connection.cursor() as cursor:
        for chunk in chunks(rows, ROWS_A_STATEMENT):
            statement = f"INSERT INTO {table} ({', '.join(names)}) VALUES {', '.join([marks] * len(chunk))}"
            cursor.execute(f"{statement} RETURNING id", [value for row in chunk for value in row])
            ids += sorted(pk for (pk,) in cursor.fetchall())
    return ids


def json_text(value: Any) -> str | None:
    """What a JSON column takes in these functions."""
    return None if value is None else json.dumps(value, ensure_ascii=False)


def update_rows(model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Each row holds the columns' new values and then the id."""
    table, names = _quoted(model, columns)
    assignments = ", ".join(f"{name} = %s" for name in names)
    with connection.cursor() as cursor:
        cursor.executemany(f"UPDATE {table} SET {assignments} WHERE id = %s", list(rows))


def _quoted(model: type[models.Model], columns: Sequence[str]) -> tuple[str, list[str]]:
    quote = connection.ops.quote_name
    return quote(model._meta.db_table), [quote(column) for column in columns]
