"""A running installation with its users, and how pages and the API wait for a job."""

import html
import json
import re
import time
from contextlib import contextmanager

import requests

from tests.installation import Installation
from tests.web_user import WebUser

REVIEWERS = 10
POLL_SECONDS = 0.1
_POLLED = re.compile(r"""hx-get="([^"]+)"(?: hx-vals='([^']+)')? hx-trigger="(?:every |load delay:)(\d+)(m?)s""")
_MAKE_TOKENS = (
    "from clinic.accounts.models import people; from clinic.api.tokens import create_token\n"
    "for user in people(): print(user.username, create_token(actor=user, name='benchmark', days=1))"
)


class PageUser(WebUser):
    def follow(self, reply):
        """Wait as the page does: poll its job, and load the page again when that ends."""
        while self.wait(reply):
            reply = self.get(reply.url.removeprefix(self.url))
        reply.raise_for_status()
        assert "tag failed" not in reply.text, "a job failed"
        return reply

    def wait(self, reply):
        """Wait for the job that the page shows. Returns whether there was one."""
        if polled := _POLLED.search(reply.text):
            path, values = html.unescape(polled[1]), json.loads(polled[2] or "{}")
            while "hx-trigger" in self.get(path, params=values).text:
                time.sleep(int(polled[3]) / (1000 if polled[4] else 1))
        return bool(polled)


class ApiUser:
    def __init__(self, url, token):
        self.url, self.session = url, requests.Session()
        self.session.trust_env = False
        self.session.headers["Authorization"] = f"Bearer {token}"

    def send(self, method, path, **options):
        reply = self.session.request(method, f"{self.url}/api/v1/{path}", timeout=600, **options)
        assert reply.ok, reply.text
        return reply

    def again(self, reply, **query):
        return self.send("GET", reply.headers["Location"].partition("/api/v1/")[2], params=query)

    def follow(self, reply):
        while reply.status_code == 202:
            reply = self.again(reply)
        return reply

    def get(self, path, **query):
        return self.follow(self.send("GET", path, params=query)).json()

    def post(self, path, **body):
        return self.follow(self.send("POST", path, json=body)).json()

    def upload(self, path, file, field="file", **fields):
        with file.open("rb") as content:
            return self.follow(self.send("POST", path, files={field: content}, data=fields)).json()


class Site(Installation):
    """`pages` and `api` each hold the owner, who has every role, and then the doctors."""

    def sign_in(self):
        names = ["owner", *(f"doctor{number}" for number in range(REVIEWERS))]
        roles = {name: ["doctor"] for name in names} | {"owner": ["admin", "doctor", "expert"]}
        self.add_users(**roles)
        tokens = dict(map(str.split, self.manage("shell", "--no-imports", "-c", _MAKE_TOKENS).stdout.splitlines()))
        self.pages = [PageUser(self.url, name) for name in names]
        self.api = [ApiUser(self.url, tokens[name]) for name in names]

    def start_and_warm_up(self):
        self.start()
        for user in (*self.pages, *self.api):
            user.session.close()
        self.api[0].post("vocabularies/1/convert/", texts=["脑壳昏"])


@contextmanager
def running(folder, report, **environment):
    folder.mkdir()
    site = Site(folder, **environment)
    for start, limit in (("First start", None), ("Second start", 5)):
        started = time.perf_counter()
        site.start()
        with requests.Session() as session:
            session.trust_env = False
            session.get(f"{site.url}/sign-in/").raise_for_status()
        report.add("Start-up", start, "command", time.perf_counter() - started, "s", at_most=limit)
        if not limit:
            site.stop()
    try:
        site.sign_in()
        yield site
    finally:
        site.stop()
