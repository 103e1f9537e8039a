"""A real installation in a scratch folder: `manage.py serve` with its web server and Celery workers.

With DATABASE_URL and CELERY_BROKER_URL set, it gets a database and a Redis index of its own on those servers.
"""

import itertools
import json
import os
import re
import subprocess
import sys
import uuid
from pathlib import Path
from urllib.parse import urlsplit

import django
import psycopg

from tests.services import free_port, wait_for

ROOT = Path(__file__).parents[1]
MANAGE = [sys.executable, str(ROOT / "manage.py")]
PASSWORD = "杏林-only-for-tests"
_redis_indexes = itertools.cycle(range(1, 16))


class Installation:
    def __init__(self, folder, command=MANAGE, **environment):
        self.folder, self.command, self.port = Path(folder), command, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.log = self.folder / "serve.log"
        self.process = None
        self.environment = {**os.environ, "XINGLIN_DATA": str(self.folder / "data"), **environment}
        self.environment["DJANGO_SETTINGS_MODULE"] = "clinic.settings"
        if server := self.environment.get("DATABASE_URL"):
            name = f"xinglin_{uuid.uuid4().hex}"
            with psycopg.connect(server, autocommit=True) as connection:
                connection.execute(f"CREATE DATABASE {name}")
            self.environment["DATABASE_URL"] = urlsplit(server)._replace(path=f"/{name}").geturl()
        if broker := self.environment.get("CELERY_BROKER_URL"):
            self.environment["CELERY_BROKER_URL"] = urlsplit(broker)._replace(path=f"/{next(_redis_indexes)}").geturl()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()

    def start(self, *options):
        with self.log.open("w") as log:
            self.process = self.spawn("serve", "--port", str(self.port), *options, stdout=log, stderr=log)
        wait_for(lambda: "Xinglin: " in self.log.read_text() or self.process.poll() is not None, 300, "the server")
        assert self.process.poll() is None, self.log.read_text()

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    @property
    def first_admin_link(self):
        found = re.search(r"http://\S+/welcome/\S+", self.log.read_text())
        return found and found[0]

    def attach(self):
        """Point this process's Django at the installation, so that it can call actions and read rows."""
        os.environ.update(self.environment)
        django.setup()

    def spawn(self, *arguments, **options):
        return subprocess.Popen([*self.command, *map(str, arguments)], env=self.environment, cwd=self.folder, **options)

    def manage(self, *arguments, check=True):
        command = [*self.command, *map(str, arguments)]
        done = subprocess.run(command, env=self.environment, cwd=self.folder, capture_output=True, text=True)
        assert not check or done.returncode == 0, done.stderr
        return done

    def call(self, function, *arguments):
        """Call `package.module:function` in a process of the installation's, and return its JSON result."""
        module, name = function.split(":")
        script = (
            f"import json, sys; sys.path.append({str(ROOT)!r}); from {module} import {name}\n"
            f"print(json.dumps({name}(*{[str(argument) for argument in arguments]}), default=str))"
        )
        return json.loads(self.manage("shell", "--no-imports", "-c", script).stdout.splitlines()[-1])

    def add_users(self, **roles):
        """`add_users(wang=["doctor"])` makes an account that signs in with PASSWORD."""
        script = (
            "from clinic.accounts.actions import create_user, system_user\n"
            f"for name, roles in {json.dumps(roles)}.items():\n"
            f"    create_user(actor=system_user(), username=name, password={PASSWORD!r}, roles=roles)"
        )
        self.manage("shell", "--no-imports", "-c", script)
