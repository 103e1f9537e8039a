import ipaddress
import logging
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from argparse import ArgumentParser
from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError
from django.db import connection

from clinic.home.addresses import invitation, site_address
from clinic.home.certificates import Certificate, fingerprint, server_certificate
from clinic.home.command import InstalledCommand
from clinic.jobs.kinds import QUEUES

logger = logging.getLogger(__name__)

RESTART_SECONDS = 1
STOP_SECONDS = 10
WORKER_NICENESS = 8


class Command(InstalledCommand):
    help = "Run the web server and one worker for each queue, restarting any that dies. Ctrl-C stops them all."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=settings.PORT)
        parser.add_argument("--web-processes", type=int, default=2)
        parser.add_argument("--no-workers", action="store_true", help="the workers run elsewhere")

    def handle(self, *args: Any, **options: Any) -> None:
        if not (settings.PUBLIC_HOSTS or ipaddress.ip_address(socket.gethostbyname(options["host"])).is_loopback):
            raise CommandError("To serve other computers, set XINGLIN_HOSTS to the name or address that they will use.")
        certificate = server_certificate() if settings.HTTPS == "on" else None
        listener = socket.create_server((options["host"], options["port"]), backlog=1024)
        web = ["gunicorn", "--config=python:clinic.home.web_server", f"--bind=fd://{listener.fileno()}"]
        web += [f"--workers={options['web_processes']}"]
        web += [f"--certfile={certificate.chain}", f"--keyfile={certificate.key}"] if certificate else []
        commands = [web] + [["clinic", "worker", queue] for queue in ([] if options["no_workers"] else QUEUES)]
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(settings.PACKAGE_DIR.parent), *sys.path[1:]])}
        counts = tempfile.TemporaryDirectory(prefix="xinglin-metrics-")
        # With one arena, the memory that a large request frees is there for the other threads.
        for_web = {"PROMETHEUS_MULTIPROC_DIR": counts.name, "MALLOC_ARENA_MAX": "1"}

        def start(command: list[str]) -> subprocess.Popen[bytes]:
            shared, more = ([listener.fileno()], for_web) if command is web else ([], {})
            child = subprocess.Popen([sys.executable, "-P", "-m", *command], env=environment | more, pass_fds=shared)
            if command is not web:
                # When the cores are all busy, a person waiting for a page goes first.
                os.setpriority(os.PRIO_PROCESS, child.pid, os.nice(0) + WORKER_NICENESS)
            return child

        stopping = threading.Event()
        for stop_signal in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(stop_signal, lambda *_: stopping.set())
        self._announce(options["host"], listener.getsockname()[1], certificate)
        connection.close()
        children = [start(command) for command in commands]
        try:
            while not stopping.wait(RESTART_SECONDS):
                for index, child in enumerate(children):
                    if child.poll() is not None:
                        logger.error("Process %s ended with status %s. Restarting it.", child.pid, child.returncode)
                        children[index] = start(commands[index])
        finally:
            _stop(children)
            counts.cleanup()

    def _announce(self, host: str, port: int, certificate: Certificate | None) -> None:
        address = site_address(port, host)
        lines = [f"杏林 Xinglin: {address}/"]
        if certificate and certificate.authority:
            trusted = f"{certificate.authority} (SHA-256 {fingerprint(certificate.authority)})"
            lines.append(f"请在各电脑上信任此证书 Have each computer trust: {trusted}")
        if settings.PUBLIC_HOSTS and settings.HTTPS == "off":
            lines.append("警告：密码和病历未加密 Warning: passwords and records cross the network unencrypted.")
        if link := invitation(address):
            # A service's output is kept in a log, and whoever read the link there could use it from their own computer.
            is_logged = settings.PUBLIC_HOSTS and not self.stdout.isatty()
            lines.append(
                f"创建管理员 To create the administrator, run: xinglin welcome --port {port}" if is_logged else link
            )
        self.stdout.write("\n".join(lines))
        self.stdout.flush()


def _stop(children: Iterable[subprocess.Popen[bytes]]) -> None:
    for child in children:
        child.terminate()
    for child in children:
        try:
            child.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            child.kill()
