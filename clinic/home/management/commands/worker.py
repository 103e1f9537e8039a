import os
import warnings
from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

from celery.exceptions import SecurityWarning
from celery.signals import setup_logging, worker_ready
from django.core.management.base import BaseCommand

from clinic.celery import app
from clinic.home.background import Heartbeat, add_pulse_argument, exit_on_sigterm
from clinic.jobs.kinds import QUEUES, WARM_UPS


class Command(BaseCommand):
    help = "Run one Celery worker, on any host that shares the database, the broker and the data folder."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("queues", nargs="+", choices=QUEUES)
        add_pulse_argument(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        queues = options["queues"]
        heartbeat = Heartbeat(queues, options["pulse"])
        if queues == ["train"]:
            os.nice(10)
        # Celery would wait for the job in hand, which may be an hour of training.
        worker_ready.connect(exit_on_sigterm)
        # With a receiver here, Celery adds no handlers of its own, which would print exceptions' messages.
        setup_logging.connect(lambda **_: None, weak=False)
        # Its warning about running as root concerns pickled messages, which we never accept.
        warnings.filterwarnings("ignore", category=SecurityWarning)
        with heartbeat.running():
            # Whatever a library prints goes through the log's formatter too.
            app.log.redirect_stdouts("WARNING")
            _warm_up(queues)
            quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
            app.start(["--quiet", "worker", "--pool=solo", "-Q", ",".join(queues), "-n", heartbeat.name, *quiet])


def _warm_up(queues: list[str]) -> None:
    for queue, function in WARM_UPS:
        if queue in queues:
            # A model that does not load fails its own jobs with a message, and must not stop the worker.
            with suppress(Exception):
                function()
