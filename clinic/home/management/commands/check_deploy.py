from typing import Any

from django.core.management import call_command

from clinic.home.command import InstalledCommand
from clinic.home.installation import prepare_data_folder


class Command(InstalledCommand):
    help = "Run Django's deployment check on the present settings, and fail on any warning."

    def prepare(self) -> None:
        prepare_data_folder()

    def handle(self, *args: Any, **options: Any) -> None:
        call_command("check", deploy=True, fail_level="WARNING")
