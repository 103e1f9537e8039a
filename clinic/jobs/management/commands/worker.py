import os
import signal
import socket
import sys
import time
import warnings
from argparse import ArgumentParser
from contextlib import suppress
from datetime import timedelta
from typing import Any

from celery.exceptions import SecurityWarning
from celery.signals import worker_ready
from django.core.management.base import BaseCommand
from django.utils import timezone

from clinic.celery import app
from clinic.jobs import actions
from clinic.jobs.kinds import PERIODIC, QUEUES, WARM_UPS
from clinic.jobs.models import Worker
from clinic.jobs.work import repeating
from ml.capabilities import has_gpu

PERIODIC_SECONDS = 60
FORGET_AFTER = timedelta(hours=1)


def _exit_now(*_: object) -> None:
    sys.exit()


class Command(BaseCommand):
    help = "Run one Celery worker, on any host that shares the database, the broker and the data folder."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("queues", nargs="+", choices=QUEUES)

    def handle(self, *args: Any, **options: Any) -> None:
        self.queues = options["queues"]
        self.name = f"{'+'.join(self.queues)}.{os.getpid()}@{socket.gethostname()}"
        self.next_periodic = 0.0
        self.trains_on_gpu = "train" in self.queues and has_gpu()
        if self.queues == ["train"]:
            os.nice(10)
        # Celery would wait for the job in hand, which may be an hour of training.
        signal.signal(signal.SIGTERM, _exit_now)
        worker_ready.connect(lambda **_: signal.signal(signal.SIGTERM, _exit_now), weak=False)
        # Its warning about running as root concerns pickled messages, which we never accept.
        warnings.filterwarnings("ignore", category=SecurityWarning)
        self.beat()
        try:
            with repeating(self.beat):
                self.warm_up()
                quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
                app.start(["--quiet", "worker", "--pool=solo", "-Q", ",".join(self.queues), "-n", self.name, *quiet])
        finally:
            Worker.objects.filter(name=self.name).delete()

    def warm_up(self) -> None:
        for queue, function in WARM_UPS:
            if queue in self.queues:
                # A model that does not load fails its own jobs with a message, and must not stop the worker.
                with suppress(Exception):
                    function()

    def beat(self) -> None:
        now = timezone.now()
        state = {"queues": self.queues, "trains_on_gpu": self.trains_on_gpu, "seen": now}
        Worker.objects.update_or_create(name=self.name, defaults=state)
        actions.sweep()
        if time.monotonic() >= self.next_periodic:
            self.next_periodic = time.monotonic() + PERIODIC_SECONDS
            Worker.objects.filter(seen__lt=now - FORGET_AFTER).delete()
            for function in PERIODIC:
                function()
