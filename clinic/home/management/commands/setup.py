from typing import Any

from django.conf import settings

from clinic.home.command import InstalledCommand


class Command(InstalledCommand):
    help = "Prepare the data folder: migrations, secret key, starter vocabularies and first models. Safe to repeat."

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(f"Xinglin is set up in {settings.DATA_DIR}")
