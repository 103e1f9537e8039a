"""A private PostgreSQL and Redis on loopback.

`python -m tests.services COMMAND...` runs the command with DATABASE_URL and CELERY_BROKER_URL pointing at them.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import redis

# PostgreSQL refuses to run as root.
DATABASE_USER = "postgres" if os.geteuid() == 0 else None
POSTGRES_PROGRAMS = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=120, what="a condition", pause=0.05):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s for {what}")
        time.sleep(pause)
    return result


class Postgres:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        if DATABASE_USER:
            shutil.chown(folder, DATABASE_USER)
        self._run("initdb", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync")

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        self._run("pg_ctl", "start", "--wait", "-o", options, "-l", self.folder / "postgres.log")

    def stop(self):
        """Without a checkpoint, as in a crash."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def _run(self, program, *arguments):
        path = POSTGRES_PROGRAMS / program if POSTGRES_PROGRAMS else program
        command = [path, "-D", self.folder / "postgres", *arguments]
        subprocess.run(command, check=True, user=DATABASE_USER, cwd=self.folder, stdout=subprocess.DEVNULL)


class Redis:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL)
        wait_for(self._answers, what="Redis")

    def stop(self):
        self.process.kill()
        self.process.wait()

    def _answers(self):
        try:
            return redis.Redis.from_url(self.url).ping()
        except redis.ConnectionError:
            return False


@contextmanager
def services():
    with tempfile.TemporaryDirectory(prefix="xinglin-services-") as folder:
        postgres, broker = Postgres(Path(folder)), Redis(Path(folder))
        postgres.start()
        broker.start()
        try:
            yield postgres, broker
        finally:
            broker.stop()
            postgres.stop()


if __name__ == "__main__":
    with services() as (postgres, broker):
        environment = {**os.environ, "DATABASE_URL": postgres.url, "CELERY_BROKER_URL": broker.url}
        status = subprocess.run(sys.argv[1:], env=environment, check=False).returncode
    sys.exit(status)
