"""The database itself refuses to change or remove an audit entry.

SQLite drops a table's triggers when a migration rebuilds it, so such a migration must call `protect` again.
"""

from typing import Any

TABLE = "accounts_auditentry"
REFUSAL = "Audit entries are append-only"
SQLITE_TRIGGERS = {
    "audit_no_update": f"UPDATE ON {TABLE}",
    "audit_no_delete": f"DELETE ON {TABLE}",
    # INSERT OR REPLACE fires no delete trigger.
    "audit_no_replace": f"INSERT ON {TABLE} WHEN EXISTS (SELECT 1 FROM {TABLE} WHERE id = NEW.id)",
}
PROTECT = {
    "sqlite": [
        f"CREATE TRIGGER {name} BEFORE {event} BEGIN SELECT RAISE(ABORT, '{REFUSAL}'); END"
        for name, event in SQLITE_TRIGGERS.items()
    ],
    "postgresql": [
        "CREATE FUNCTION audit_refuse() RETURNS trigger LANGUAGE plpgsql AS"
        f" $$ BEGIN RAISE integrity_constraint_violation USING MESSAGE = '{REFUSAL}'; END $$",
        # For each row, so that a restore can still clear the empty table.
        f"CREATE TRIGGER audit_no_change BEFORE UPDATE OR DELETE ON {TABLE}"
        " FOR EACH ROW EXECUTE FUNCTION audit_refuse()",
        f"CREATE TRIGGER audit_no_truncate BEFORE TRUNCATE ON {TABLE} EXECUTE FUNCTION audit_refuse()",
    ],
}
UNPROTECT = {
    "sqlite": [f"DROP TRIGGER {name}" for name in SQLITE_TRIGGERS],
    "postgresql": ["DROP FUNCTION audit_refuse() CASCADE"],
}


def protect(connection: Any) -> None:
    _run(connection, PROTECT)


def unprotect(connection: Any) -> None:
    """For reversing the migration, and for emptying a test database."""
    _run(connection, UNPROTECT)


def _run(connection: Any, statements: dict[str, list[str]]) -> None:
    with connection.cursor() as cursor:
        for statement in statements[connection.vendor]:
            cursor.execute(statement)
