from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from clinic.home.backups.archives import restore
from clinic.home.command import InstalledCommand
from clinic.home.installation import prepare_data_folder, set_up


class Command(InstalledCommand):
    help = "Load a backup into a new data folder and an empty database, SQLite or PostgreSQL."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("source", type=Path, metavar="BACKUP.zip")

    def prepare(self) -> None:
        prepare_data_folder()

    def handle(self, *args: Any, **options: Any) -> None:
        restore(options["source"])
        set_up()
        self.stdout.write(f"Restored into {settings.DATA_DIR}")
