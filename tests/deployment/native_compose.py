"""Runs docker/compose.yaml's services as plain processes, with its commands, environment and health checks.

Only what an engine would isolate is replaced: host names, ports, and the paths of /data and /tmp.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from tests.installation import ROOT
from tests.services import DATABASE_USER, POSTGRES_PROGRAMS, free_port, wait_for

DOCKER = ROOT / "docker"
SERVICES = yaml.safe_load((DOCKER / "compose.yaml").read_text())["services"]
VARIABLE = re.compile(r"\$\$|\$\{(\w+):([-?])([^}]*)\}")


def image_environment():
    final_stage = (DOCKER / "Dockerfile").read_text().rpartition("\nFROM ")[2]
    pairs = (pair for line in re.findall(r"^ENV (.*)", final_stage, re.MULTILINE) for pair in line.split())
    return {name: value for name, value in (pair.split("=") for pair in pairs) if name != "PATH"}


class NativeCompose:
    def __init__(self, folder):
        self.folder, self.processes = Path(folder), {}
        self.folder.chmod(0o755)
        self.ports = {"5432": str(free_port()), "6379": str(free_port())}
        subprocess.run([shutil.copy(DOCKER / "make-env", folder), "localhost"], check=True, stdout=subprocess.DEVNULL)
        self.dotenv = dict(line.split("=") for line in (self.folder / ".env").read_text().splitlines())
        self.dotenv["XINGLIN_PORT"] = str(free_port())
        self.url = f"https://localhost:{self.dotenv['XINGLIN_PORT']}"
        program = self.folder / "xinglin"
        program.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, str(ROOT / "manage.py")])} "$@"\n')
        program.chmod(0o755)
        self.path = os.pathsep.join(map(str, filter(None, [folder, POSTGRES_PROGRAMS, os.environ["PATH"]])))

    def up(self):
        """Everything whose dependencies are healthy starts at once, as it does under Compose."""
        waiting = {name: service for name, service in SERVICES.items() if "profiles" not in service}
        while waiting:
            batch = [name for name, service in waiting.items() if not waiting.keys() & service.get("depends_on", {})]
            for name in batch:
                self._start(name, waiting.pop(name))
            for name in batch:
                wait_for(lambda name=name: self.is_healthy(name), 400, name, pause=1)

    def down(self):
        for process in reversed(self.processes.values()):
            process.terminate()
            process.wait(60)

    def is_healthy(self, name):
        assert self.processes[name].poll() is None, self.log(name)
        return self.run(name, "sh", "-c", self._local(name, SERVICES[name]["healthcheck"]["test"])).returncode == 0

    def run(self, name, *command):
        """As `docker compose exec`."""
        return subprocess.run(command, **self._context(name), capture_output=True, text=True)

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def environment(self, name):
        service = SERVICES[name]
        from_image = image_environment() if service["image"] == "xinglin" else {"PGDATA": "/tmp/database"}
        given = {key: self._local(name, value) for key, value in (from_image | service["environment"]).items()}
        machine = {"PATH": self.path, "LANG": "C.UTF-8", "OMP_NUM_THREADS": "1", "PGPORT": self.ports["5432"]}
        return machine | (self.dotenv if "env_file" in service else {}) | given

    def _start(self, name, service):
        (self.folder / name).mkdir()
        command = service["command"]
        command = [self._local(name, word) for word in (shlex.split(command) if isinstance(command, str) else command)]
        if name == "postgres":
            self._create_database()
            command += ["-c", "listen_addresses=127.0.0.1", "-c", "unix_socket_directories="]
        if name == "redis":
            command += ["--bind", "127.0.0.1"]
        with (self.folder / f"{name}.log").open("w") as log:
            self.processes[name] = subprocess.Popen(command, **self._context(name), stdout=log, stderr=log)

    def _create_database(self):
        """What the image's entry point does."""
        if DATABASE_USER:
            shutil.chown(self.folder / "postgres", DATABASE_USER)
        script = (
            'echo "$POSTGRES_PASSWORD" >password && initdb -N -A scram-sha-256 -U "$POSTGRES_USER" --pwfile password'
            ' && echo "CREATE DATABASE $POSTGRES_USER" | postgres --single postgres'
        )
        self.run("postgres", "sh", "-c", script).check_returncode()

    def _context(self, name):
        user = DATABASE_USER if name == "postgres" else None
        return {"env": self.environment(name), "cwd": self.folder / name, "user": user}

    def _local(self, name, text):
        text = re.sub(r"\b(5432|6379)\b", lambda found: self.ports[found[0]], text)
        text = re.sub(r"(?<=@)(postgres|redis)(?=:)|0\.0\.0\.0", "127.0.0.1", text)
        text = re.sub(
            r"/tmp\b|^/data\b", lambda found: str(self.folder / (name if found[0] == "/tmp" else "data")), text
        )
        return VARIABLE.sub(self._interpolate, text)

    def _interpolate(self, found):
        if found[0] == "$$":
            return "$"
        variable, kind, default = found.groups()
        return self.dotenv[variable] if kind == "?" else self.dotenv.get(variable, default)
