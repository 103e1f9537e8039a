from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError

from clinic.home.addresses import invitation, site_address
from clinic.home.command import InstalledCommand


class Command(InstalledCommand):
    help = "Print the one-time link that creates the administrator."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=settings.PORT)

    def handle(self, *args: Any, **options: Any) -> None:
        if not (link := invitation(site_address(options["port"]))):
            raise CommandError("An account already exists. If nobody can sign in, run: recover USER")
        self.stdout.write(link)
