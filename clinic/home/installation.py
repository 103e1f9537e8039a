"""Bringing the data folder and the database up to date. Safe to repeat, to interrupt, and to run many at once."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.core.management.utils import get_random_secret_key
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from clinic.files import data_path, written_whole
from clinic.jobs.models import Job
from clinic.jobs.work import run_here
from clinic.review.capabilities import CAPABILITIES
from ml.messages import InputError, gettext_noop

# A folder that exists from the start of a restore until its last row is in.
RESTORING = ".restoring"


@contextmanager
def exclusively() -> Iterator[None]:
    """One process at a time, among all that share the data folder. The lock ends with its process."""
    settings.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    with data_path(".lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def prepare_data_folder() -> None:
    with exclusively():
        if data_path(RESTORING).exists():
            raise InputError(
                gettext_noop("A restore into this folder did not finish. Restore into a new folder and database.")
            )
        for name in ("messages", "control"):
            (settings.BROKER_DIR / name).mkdir(parents=True, exist_ok=True)
        if not settings.SECRET_KEY_FILE.exists():
            with written_whole(settings.SECRET_KEY_FILE) as file:
                file.touch(mode=0o600)
                file.write_text(get_random_secret_key())
    settings.SECRET_KEY = settings.SECRET_KEY_FILE.read_text()


def is_migrated() -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


def set_up() -> None:
    prepare_data_folder()
    with exclusively():
        call_command("migrate", verbosity=0, skip_checks=True)
        for capability in CAPABILITIES.values():
            capability.prepare()
    run_here(Job.objects.filter(kind="first_model"))


def join() -> None:
    """For a worker: set up only if no other process has. Otherwise it starts without delay."""
    prepare_data_folder()
    with exclusively():
        migrated = is_migrated()
    if not migrated:
        set_up()
