from django.apps import AppConfig
from django.db.backends.signals import connection_created
from django.utils.module_loading import autodiscover_modules

from clinic.jobs.turns import take_turns


class JobsConfig(AppConfig):
    name = "clinic.jobs"

    def ready(self) -> None:
        connection_created.connect(take_turns)
        autodiscover_modules("handlers")
