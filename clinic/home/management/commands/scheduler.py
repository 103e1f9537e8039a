import threading
from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

from django.core.management.base import BaseCommand

from clinic.home.background import Heartbeat, add_pulse_argument


class Command(BaseCommand):
    help = "Resend lost jobs and start timed work, such as nightly training. Workers do this while no scheduler runs."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_pulse_argument(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        with suppress(KeyboardInterrupt), Heartbeat([], options["pulse"]).running():
            threading.Event().wait()
