"""Statements on many plain rows. Model instances, or a parameter for each value, would take ten times as long."""

import json
from collections.abc import Iterable, Sequence
from itertools import batched
from typing import Any

from django.db import connection, models
from django.db.models.deletion import get_candidate_relations_to_delete

ROWS_A_STATEMENT = 500


class Among(models.Lookup):
    """`filter(Among("pk", ids))` is `filter(pk__in=ids)` for any number of integers or strings."""

    prepare_rhs = False

    def __init__(self, field: str, values: Iterable[int] | Iterable[str]) -> None:
        super().__init__(models.F(field), tuple(values))

    def as_sqlite(self, compiler: Any, database: Any) -> tuple[str, list[Any]]:
        column, parameters = compiler.compile(self.lhs)
        return f"{column} IN (SELECT value FROM json_each(%s))", [*parameters, json_text(self.rhs)]

    def as_postgresql(self, compiler: Any, database: Any) -> tuple[str, list[Any]]:
        column, parameters = compiler.compile(self.lhs)
        return f"{column} = ANY(%s::{_unbounded_type(self.lhs.output_field)}[])", [*parameters, list(self.rhs)]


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
        for chunk in batched(rows, ROWS_A_STATEMENT, strict=False):
            if connection.vendor == "postgresql":
                given, parameters = _from_json(model, columns), [json_text(chunk)]
            else:
                given, parameters = f"VALUES {', '.join([marks] * len(chunk))}", [v for row in chunk for v in row]
            cursor.execute(f"INSERT INTO {table} ({', '.join(names)}) {given} RETURNING id", parameters)
            ids += sorted(pk for (pk,) in cursor.fetchall())
    return ids


def json_text(value: Any) -> str | None:
    """What a JSON column takes in these functions."""
    return None if value is None else json.dumps(value, ensure_ascii=False)


def update_rows(model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Each row holds the columns' new values and then the id."""
    table, names = _quoted(model, columns)
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            assignments = ", ".join(f"{name} = given.{name}" for name in names)
            given = f"({_from_json(model, [*columns, 'id'])}) given ({', '.join(names)}, id)"
            statement = f"UPDATE {table} SET {assignments} FROM {given} WHERE {table}.id = given.id"
            cursor.execute(statement, [json_text(list(rows))])
        else:
            assignments = ", ".join(f"{name} = %s" for name in names)
            cursor.executemany(f"UPDATE {table} SET {assignments} WHERE id = %s", list(rows))


def delete_rows(rows: models.QuerySet[Any]) -> None:
    """With the rows that cascade from them. The database refuses the transaction if any other still refers to one."""
    relation: Any
    for relation in get_candidate_relations_to_delete(rows.model._meta):
        if relation.on_delete is models.CASCADE:
            delete_rows(relation.related_model._base_manager.filter(**{f"{relation.field.name}__in": rows}))
    table, (pk,) = _quoted(rows.model, [rows.model._meta.pk.column])
    selection, parameters = rows.values("pk").query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {table} WHERE {pk} IN ({selection})", parameters)


def _from_json(model: type[models.Model], columns: Sequence[str]) -> str:
    """PostgreSQL's selection of rows from one parameter, a JSON list of lists."""
    types = [_unbounded_type(model._meta.get_field(column)) for column in columns]
    values = ", ".join(f"(value ->> {index})::{name}" for index, name in enumerate(types))
    return f"SELECT {values} FROM jsonb_array_elements(%s)"


def _unbounded_type(field: Any) -> str:
    """A cast to `varchar(200)` would cut longer text short without a word."""
    return field.db_type(connection).partition("(")[0]


def _quoted(model: type[models.Model], columns: Sequence[str]) -> tuple[str, list[str]]:
    quote = connection.ops.quote_name
    return quote(model._meta.db_table), [quote(column) for column in columns]
