"""The rows and the files as they stood at one moment, while people go on uploading and erasing."""

import os
import resource
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from django.conf import settings
from django.db import connection, transaction

from clinic.files import data_path
from clinic.home.backups import FOLDERS
from ml.messages import InputError, gettext_noop

ATTEMPTS = 100
PAUSE_SECONDS = 0.1


@contextmanager
def frozen() -> Iterator[dict[str, IO[bytes]]]:
    """Inside the block, queries see one snapshot. Yields the files of that moment, open, by their relative paths.

    A file is whole before a row names it, and is removed only after its row. So if no file changed while the snapshot
    began, these are the ones that its rows name. An open file can still be read after it is erased or replaced.
    """
    _allow_many_open_files()
    for _ in range(ATTEMPTS):
        with ExitStack() as stack:
            try:
                files = {name: stack.enter_context(data_path(name).open("rb", buffering=0)) for name in _names()}
                stack.enter_context(_snapshot())
                opened = {name: _identity(os.fstat(file.fileno())) for name, file in files.items()}
                unchanged = opened == {name: _identity(data_path(name).stat()) for name in _names()}
            except FileNotFoundError:
                unchanged = False
            if unchanged:
                yield dict(files)
                return
        time.sleep(PAUSE_SECONDS)
    raise InputError(gettext_noop("Files kept changing, so no backup was made. Try again."))


def _names() -> Iterator[str]:
    """Names that begin with a dot are still being written."""

    def unreadable(error: OSError) -> None:
        raise error

    for root in filter(Path.exists, map(data_path, FOLDERS)):
        for folder, inside, files in os.walk(root, onerror=unreadable, followlinks=True):
            inside[:] = sorted(name for name in inside if not name.startswith("."))
            relative = Path(folder).relative_to(settings.DATA_DIR).as_posix()
            yield from (f"{relative}/{name}" for name in sorted(files) if not name.startswith("."))


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino


def _allow_many_open_files() -> None:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


@contextmanager
def _snapshot() -> Iterator[None]:
    with ExitStack() as stack:
        cursor = stack.enter_context(connection.cursor())
        if connection.vendor == "postgresql":
            stack.enter_context(transaction.atomic())
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        else:
            # `atomic` would take SQLite's write lock and stop everyone's work.
            cursor.execute("BEGIN DEFERRED")
            stack.callback(cursor.execute, "ROLLBACK")
        # In both databases, the first read fixes the snapshot.
        cursor.execute("SELECT count(*) FROM django_migrations")
        cursor.fetchall()
        yield
