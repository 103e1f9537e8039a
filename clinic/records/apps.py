from typing import Any

from django.apps import AppConfig
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.utils.module_loading import autodiscover_modules


def overwrite_what_is_deleted(connection: BaseDatabaseWrapper, **signal: Any) -> None:
    """Otherwise SQLite leaves deleted text in the free pages of its file."""
    if connection.vendor == "sqlite":
        connection.connection.execute("PRAGMA secure_delete=ON")


class RecordsConfig(AppConfig):
    name = "clinic.records"

    def ready(self) -> None:
        connection_created.connect(overwrite_what_is_deleted)
        autodiscover_modules("erasing")
