"""Writing an archive and loading one. Both use the schema that the migrations describe, not this release's models."""

import json
import shutil
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from django.conf import settings
from django.db import DataError, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from clinic.accounts.actions import audit, system_user
from clinic.files import data_path, written_whole
from clinic.home.backups import FOLDERS, MANIFEST, tables
from clinic.home.backups.moment import frozen
from clinic.home.installation import RESTORING, exclusively, is_migrated
from ml.messages import InputError, gettext_noop

Migration = tuple[str, str]

# Compressing these takes long and gains little.
DENSE_SUFFIXES = (".safetensors", ".xlsx", ".zip")


def back_up(out: Path) -> None:
    """It changes no schema, so a new release can back up an old installation before upgrading it."""
    if not (settings.SECRET_KEY_FILE.exists() and connection.introspection.table_names()):
        raise InputError(gettext_noop("There is no installation here to back up. Check XINGLIN_DATA and DATABASE_URL."))
    with written_whole(out) as scratch, frozen() as files:
        scratch.touch(mode=0o600)
        loader = MigrationLoader(connection)
        schema = _latest_applied(loader)
        stored = tables.stored_models(loader.project_state(schema).apps)
        with zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(MANIFEST, json.dumps({"migrations": schema, "last_ids": tables.last_ids(stored)}))
            for model in stored:
                with archive.open(_table_name(model), "w", force_zip64=True) as table:
                    tables.write_table(model, table)
            for name, file in files.items():
                _write_file(archive, f"files/{name}", file)
    if is_migrated():
        audit(system_user(), "backup", system_user())


def restore(source: Path) -> None:
    """Into an empty database. Rows are loaded into the schema of their day; `setup` then migrates them forward."""
    with exclusively():
        taken = any(data_path(name).exists() for name in (*FOLDERS, RESTORING))
        if taken or connection.introspection.table_names():
            raise InputError(gettext_noop("Restoring needs an empty database and a new data folder."))
        try:
            with zipfile.ZipFile(source) as archive:
                if archive.testzip():
                    raise zipfile.BadZipFile
                _load(archive)
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, json.JSONDecodeError) as error:
            raise InputError(gettext_noop("The file is not a backup, or it is damaged.")) from error


def _load(archive: zipfile.ZipFile) -> None:
    manifest, executor = json.loads(archive.read(MANIFEST)), MigrationExecutor(connection)
    schema = [(app, name) for app, name in manifest["migrations"]]
    if not _are_known(schema, executor.loader):
        raise InputError(gettext_noop("The backup was made by a newer release of Xinglin."))
    unfinished, names = data_path(RESTORING), set(archive.namelist())
    unfinished.mkdir()
    archive.extractall(unfinished, [name for name in names if name.startswith("files/")])
    stored = tables.stored_models(executor.migrate(schema).apps)
    with tables.loading(stored):
        for model in stored:
            with archive.open(_table_name(model)) as table:
                try:
                    tables.read_table(model, table)
                except DataError as error:
                    message = gettext_noop("This database cannot hold a value in the table %(table)s.")
                    raise InputError(message, table=model._meta.db_table) from error
        tables.continue_ids(stored, manifest["last_ids"])
    for folder in FOLDERS:
        if (unfinished / "files" / folder).exists():
            (unfinished / "files" / folder).rename(data_path(folder)).chmod(0o700)
    shutil.rmtree(unfinished)


def _latest_applied(loader: MigrationLoader) -> list[Migration]:
    applied = set(loader.applied_migrations)
    if not _are_known(applied, loader):
        raise InputError(gettext_noop("A newer release of Xinglin has upgraded this database. Back it up with that."))
    followed = {
        parent.key for key in applied for parent in loader.graph.node_map[key].parents if parent.key[0] == key[0]
    }
    return sorted(applied - followed)


def _are_known(migrations: Iterable[Migration], loader: MigrationLoader) -> bool:
    return all(migration in loader.graph for migration in migrations)


def _table_name(model: tables.Model) -> str:
    return f"tables/{model._meta.db_table}.jsonl"


def _write_file(archive: zipfile.ZipFile, name: str, file: IO[bytes]) -> None:
    entry = zipfile.ZipInfo(name) if name.endswith(DENSE_SUFFIXES) else name
    with archive.open(entry, "w", force_zip64=True) as copy:
        shutil.copyfileobj(file, copy)
