"""What workers and the scheduler share: a heartbeat, and the upkeep that goes with it."""

import os
import signal
import socket
import sys
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from django.core.management.base import CommandError
from django.utils import timezone, translation

from clinic.errors import translate
from clinic.home.installation import join
from clinic.jobs import actions
from clinic.jobs.kinds import PERIODIC
from clinic.jobs.models import Worker, live_workers
from clinic.jobs.work import repeating
from clinic.logs import capture_stray_output
from ml.capabilities import has_gpu
from ml.messages import InputError

PERIODIC_SECONDS = 60
FORGET_AFTER = timedelta(hours=1)


def add_pulse_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--pulse", type=Path, metavar="FILE", help="touch this at each heartbeat, for a health check")


def exit_on_sigterm(**_: object) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())


class Heartbeat:
    """A scheduler is a worker with no queues. While one is alive, the others leave the upkeep to it."""

    def __init__(self, queues: list[str], pulse: Path | None) -> None:
        self.queues, self.pulse = queues, pulse
        self.name = f"{'+'.join(queues) or 'scheduler'}.{os.getpid()}@{socket.gethostname()}"
        self.trains_on_gpu = "train" in queues and has_gpu()
        self.next_periodic = 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        exit_on_sigterm()
        try:
            join()
        except InputError as error:
            with translation.override("en"):
                raise CommandError(translate(error)) from error
        capture_stray_output()
        self.beat()
        try:
            with repeating(self.beat):
                yield
        finally:
            Worker.objects.filter(name=self.name).delete()

    def beat(self) -> None:
        state = {"queues": self.queues, "trains_on_gpu": self.trains_on_gpu, "seen": timezone.now()}
        Worker.objects.update_or_create(name=self.name, defaults=state)
        if not self.queues or all(worker.queues for worker in live_workers()):
            self.keep_up()
        if self.pulse:
            self.pulse.touch()

    def keep_up(self) -> None:
        actions.sweep()
        if time.monotonic() >= self.next_periodic:
            self.next_periodic = time.monotonic() + PERIODIC_SECONDS
            Worker.objects.filter(seen__lt=timezone.now() - FORGET_AFTER).delete()
            for function in PERIODIC:
                function()
