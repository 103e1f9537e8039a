from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from clinic.home.backups.archives import back_up
from clinic.home.command import InstalledCommand


class Command(InstalledCommand):
    help = "Write the database, uploads and models to one archive, while people work."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("out", type=Path, metavar="OUT.zip")

    def prepare(self) -> None:
        """Setting up here would turn a mistyped data folder into a successful backup of nothing."""

    def handle(self, *args: Any, **options: Any) -> None:
        back_up(options["out"])
        self.stdout.write(f"Wrote {options['out']}. It holds patients' records: store it as you would them.")
