"""Rows in a form that neither database owns: a line of column names, then a JSON list of rows on each line."""

import base64
import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import batched
from typing import IO, Any

from django.apps.registry import Apps
from django.db import connection, models, transaction

from clinic.bulk import insert_rows

Model = type[models.Model]

CHUNK_ROWS = 1000
# Every other table is kept, whichever app adds it. These end with a session or a process, or migrations remake them.
LEFT_OUT = {"sessions.Session", "jobs.Worker", "contenttypes.ContentType", "auth.Permission"}
# What JSON gives back for these is what the database takes.
PLAIN_FIELDS = (models.IntegerField, models.CharField, models.TextField, models.BooleanField)


def stored_models(registry: Apps) -> list[Model]:
    every = registry.get_models(include_auto_created=True)
    return [
        model for model in every if model._meta.managed and not (model._meta.proxy or model._meta.label in LEFT_OUT)
    ]


def write_table(model: Model, out: IO[bytes]) -> None:
    names = list(_fields(model))
    out.write(json.dumps(names).encode() + b"\n")
    rows = model._base_manager.order_by("pk").values_list(*names).iterator(CHUNK_ROWS)
    for chunk in batched(rows, CHUNK_ROWS, strict=False):
        out.write(json.dumps(chunk, ensure_ascii=False, default=_as_text, separators=(",", ":")).encode() + b"\n")


def read_table(model: Model, source: IO[bytes]) -> None:
    by_name, database = _fields(model), transaction.get_connection()
    fields = [by_name[name] for name in json.loads(source.readline())]
    converted = [
        (index, field)
        for index, field in enumerate(fields)
        if not isinstance(field.target_field if field.is_relation else field, PLAIN_FIELDS)
    ]

    def rows() -> Iterator[list[Any]]:
        for line in source:
            for row in json.loads(line):
                for index, field in converted:
                    row[index] = field.get_db_prep_save(field.to_python(row[index]), database)
                yield row

    # A migration may have added rows that the backup also has. A table that forbids deletion is left alone if empty.
    if model._base_manager.exists():
        with database.cursor() as cursor:
            cursor.execute(f"DELETE FROM {database.ops.quote_name(model._meta.db_table)}")
    for chunk in batched(rows(), 10 * CHUNK_ROWS, strict=False):
        insert_rows(model, [field.column for field in fields], chunk)


def last_ids(stored: list[Model]) -> dict[str, int]:
    """The last id that each table gave out. Audit entries and jobs name erased rows, so ids must never come back."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT name, seq FROM sqlite_sequence")
            found = dict(cursor.fetchall())
        else:
            found = {}
            for table, column in _counted(stored).items():
                cursor.execute("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))", [table, column])
                found[table] = cursor.fetchone()[0]
    return {table: found[table] for table in _counted(stored) if found.get(table)}


def continue_ids(stored: list[Model], last: dict[str, int]) -> None:
    columns = _counted(stored)
    with connection.cursor() as cursor:
        for table, value in last.items():
            if connection.vendor == "sqlite":
                cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
                cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, value])
            else:
                cursor.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [table, columns[table], value])


@contextmanager
def loading(stored: list[Model]) -> Iterator[None]:
    """One transaction, in which foreign keys are checked once at the end instead of row by row."""
    if connection.vendor == "sqlite":
        with connection.constraint_checks_disabled(), transaction.atomic():
            yield
            connection.check_constraints()
        return
    tables = [model._meta.db_table for model in stored]
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(
            "SELECT conrelid::regclass, quote_ident(conname), pg_get_constraintdef(oid) FROM pg_constraint"
            " WHERE contype = 'f' AND conrelid = ANY(%s::regclass[])",
            [tables],
        )
        keys = cursor.fetchall()
        for table, name, _ in keys:
            cursor.execute(f"ALTER TABLE {table} DROP CONSTRAINT {name}")
        yield
        cursor.execute(f"ANALYZE {', '.join(map(connection.ops.quote_name, tables))}")
        for table, name, definition in keys:
            cursor.execute(f"ALTER TABLE {table} ADD CONSTRAINT {name} {definition}")


def _fields(model: Model) -> dict[str, Any]:
    return {field.attname: field for field in model._meta.concrete_fields if not field.generated}


def _counted(stored: list[Model]) -> dict[str, Any]:
    return {model._meta.db_table: model._meta.auto_field.column for model in stored if model._meta.auto_field}


def _as_text(value: object) -> str:
    """As the field's `to_python` reads it back."""
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)
