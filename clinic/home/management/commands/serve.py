import os
import signal
import socket
import subprocess
import sys
import threading
from argparse import ArgumentParser
from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.db import connection
from django.urls import reverse

from clinic.accounts.actions import first_admin_token
from clinic.home.command import InstalledCommand
from clinic.jobs.kinds import QUEUES

RESTART_SECONDS = 1
STOP_SECONDS = 10


class Command(InstalledCommand):
    help = "Run the web server and one worker for each queue, restarting any that dies. Ctrl-C stops them all."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--web-processes", type=int, default=2)
        parser.add_argument("--no-workers", action="store_true", help="the workers run elsewhere")

    def handle(self, *args: Any, **options: Any) -> None:
        listener = socket.create_server((options["host"], options["port"]), backlog=1024)
        web = ["gunicorn", "clinic.wsgi", f"--bind=fd://{listener.fileno()}", f"--workers={options['web_processes']}"]
        web += ["--threads=4", "--preload", "--timeout=120", "--graceful-timeout=5", "--log-level=warning"]
        commands = [web] + [["clinic", "worker", queue] for queue in ([] if options["no_workers"] else QUEUES)]
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(settings.PACKAGE_DIR.parent), *sys.path[1:]])}

        def start(command: list[str]) -> subprocess.Popen[bytes]:
            shared = [listener.fileno()] if command is web else []
            return subprocess.Popen([sys.executable, "-P", "-m", *command], env=environment, pass_fds=shared)

        stopping = threading.Event()
        for stop_signal in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(stop_signal, lambda *_: stopping.set())
        self._announce(f"http://{options['host']}:{listener.getsockname()[1]}")
        connection.close()
        children = [start(command) for command in commands]
        try:
            while not stopping.wait(RESTART_SECONDS):
                for index, command in enumerate(commands):
                    if children[index].poll() is not None:
                        self.stderr.write(f"Restarting {' '.join(command[:3])}")
                        children[index] = start(command)
        finally:
            _stop(children)

    def _announce(self, address: str) -> None:
        self.stdout.write(f"杏林 Xinglin: {address}/")
        if token := first_admin_token():
            link = address + reverse("accounts:first_admin", args=[token])
            self.stdout.write(f"创建管理员（一次性链接） Create the administrator (one-time link): {link}")
        self.stdout.flush()


def _stop(children: Iterable[subprocess.Popen[bytes]]) -> None:
    for child in children:
        child.terminate()
    for child in children:
        try:
            child.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            child.kill()
