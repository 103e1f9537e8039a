"""One archive of the database, uploads and models, which restores into SQLite or PostgreSQL alike."""

import json
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from django.apps import apps
from django.apps.registry import Apps
from django.conf import settings
from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.db.migrations.executor import MigrationExecutor

from clinic.accounts.actions import audit, system_user
from clinic.accounts.models import AuditEntry
from clinic.bulk import chunks, insert_rows
from clinic.files import data_path, written_whole
from ml.messages import InputError, gettext_noop

FOLDERS = ("uploads", "models")
CHUNK_ROWS = 5000


def last_backup() -> datetime | None:
    return AuditEntry.objects.filter(action="backup").values_list("created", flat=True).last()


def back_up(out: Path) -> None:
    """Safe while people work: rows come from one snapshot, and a file is always complete before a row names it."""
    with written_whole(out) as scratch:
        scratch.touch(mode=0o600)
        with zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("migrations.json", json.dumps(MigrationExecutor(connection).loader.graph.leaf_nodes()))
            with _snapshot():
                for model in _stored_models(apps):
                    _write_table(archive, model)
            for file in (file for folder in FOLDERS for file in data_path(folder).rglob("*")):
                relative = file.relative_to(settings.DATA_DIR)
                if file.is_file() and not any(part.startswith(".") for part in relative.parts):
                    archive.write(file, f"files/{relative.as_posix()}")
    audit(system_user(), "backup", system_user())


def restore(source: Path) -> None:
    """Into an empty database. Rows are loaded into the schema of their day; `setup` then migrates them forward."""
    if connection.introspection.table_names():
        raise InputError(gettext_noop("Restoring needs an empty database and a new data folder."))
    try:
        with zipfile.ZipFile(source) as archive:
            if archive.testzip():
                raise zipfile.BadZipFile
            targets = [tuple(target) for target in json.loads(archive.read("migrations.json"))]
            executor = MigrationExecutor(connection)
            if not all(target in executor.loader.graph for target in targets):
                raise InputError(gettext_noop("The backup was made by a newer release of Xinglin."))
            _restore_files(archive)
            stored = _stored_models(executor.migrate(targets).apps)
            with transaction.atomic(), connection.cursor() as cursor:
                for model in stored:
                    cursor.execute(f"DELETE FROM {connection.ops.quote_name(model._meta.db_table)}")
                for model in stored:
                    _read_table(archive, model)
                for statement in connection.ops.sequence_reset_sql(no_style(), stored):
                    cursor.execute(statement)
    except (zipfile.BadZipFile, zlib.error, KeyError) as error:
        raise InputError(gettext_noop("The file is not a backup, or it is damaged.")) from error


@contextmanager
def _snapshot() -> Iterator[None]:
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
    else:
        # `atomic` would take SQLite's write lock and stop everyone's work.
        with connection.cursor() as cursor:
            cursor.execute("BEGIN DEFERRED")
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")


def _stored_models(registry: Apps) -> list[type[models.Model]]:
    """Ours only: Django's own tables hold nothing that outlives a session."""
    ours = {config.label for config in apps.get_app_configs() if config.name.startswith("clinic.")}
    return [model for model in registry.get_models(include_auto_created=True) if model._meta.app_label in ours]


def _fields(model: type[models.Model]) -> list[Any]:
    return [field for field in model._meta.concrete_fields if not field.generated]


def _write_table(archive: zipfile.ZipFile, model: type[models.Model]) -> None:
    names = [field.attname for field in _fields(model)]
    rows = model._base_manager.order_by("pk").values_list(*names).iterator(CHUNK_ROWS)
    with archive.open(f"tables/{model._meta.db_table}.jsonl", "w", force_zip64=True) as table:
        table.write(json.dumps(names).encode() + b"\n")
        for chunk in chunks(rows, CHUNK_ROWS):
            table.write(json.dumps(chunk, ensure_ascii=False, default=str).encode() + b"\n")


def _read_table(archive: zipfile.ZipFile, model: type[models.Model]) -> None:
    with archive.open(f"tables/{model._meta.db_table}.jsonl") as table:
        by_name = {field.attname: field for field in _fields(model)}
        fields = [by_name[name] for name in json.loads(table.readline())]
        database = transaction.get_connection()
        for line in table:
            rows = (
                [
                    field.get_db_prep_save(field.to_python(value), database)
                    for field, value in zip(fields, row, strict=True)
                ]
                for row in json.loads(line)
            )
            insert_rows(model, [field.column for field in fields], rows)


def _restore_files(archive: zipfile.ZipFile) -> None:
    scratch = data_path(".restoring")
    archive.extractall(scratch, [name for name in archive.namelist() if name.startswith("files/")])
    for folder in FOLDERS:
        if (scratch / "files" / folder).exists():
            (scratch / "files" / folder).rename(data_path(folder))
    shutil.rmtree(scratch, ignore_errors=True)
