"""The same job in Label Studio, through its API: in its own environment, on loopback, with analytics off."""

import json
import os
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice

import requests

from tests.benchmarks.product.report import median_ms, seconds
from tests.installation import PASSWORD
from tests.services import free_port, wait_for

VERSION = "1.23.2"
ROWS_A_REQUEST = 5000
STEPS_ALONE, STEPS_EACH = 40, 15
CONFIG = '<View><Text name="term" value="$term"/><TextArea name="standard" toName="term" maxSubmissions="1"/></View>'
OFFLINE = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "FEATURE_FLAGS_OFFLINE": "true",
}


class Annotator:
    def __init__(self, url, name):
        self.url, self.session = url, requests.Session()
        self.session.trust_env = False
        self.call("GET", "/user/signup/")
        token = self.session.cookies["csrftoken"]
        account = {"email": f"{name}@example.org", "password": PASSWORD, "csrfmiddlewaretoken": token}
        self.call("POST", "/user/signup/", data={**account, "how_find_us": "Other", "elaborate": "benchmark"})

    def call(self, method, path, **options):
        headers = {"X-CSRFToken": self.session.cookies.get("csrftoken", "")}
        reply = self.session.request(method, self.url + path, headers=headers, timeout=3600, **options)
        reply.raise_for_status()
        return reply

    def review(self, project, steps):
        """Each step's task and seconds. A step that SQLite's lock makes fail is tried again, and counts once."""
        done, task = [], None
        while len(done) < steps:
            started = time.perf_counter()
            with suppress(requests.HTTPError):
                if task:
                    self.call("POST", f"/api/tasks/{task}/annotations/", json={"result": result("咳嗽")})
                    saved, task = task, None
                    done.append((saved, 0))
                task = self.call("GET", f"/api/projects/{project}/next/").json()["id"]
                if done:
                    done[-1] = (done[-1][0], time.perf_counter() - started)
        return done


def result(term):
    return [{"from_name": "standard", "to_name": "term", "type": "textarea", "value": {"text": [term]}}]


def measure(environment, folder, wordings, reviewers):
    """`wordings` maps each to its suggested term. Returns the figures by the names that `main_job` gives ours."""
    if not (program := environment / "bin/label-studio").exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([environment / "bin/pip", "install", "--quiet", f"label-studio=={VERSION}"], check=True)
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = [program, "start", "--no-browser", "--internal-host", "127.0.0.1", "--port", str(port)]
    variables = {name: value for name, value in os.environ.items() if name in ("PATH", "LANG")}
    variables |= OFFLINE | {"HOME": str(folder), "LABEL_STUDIO_BASE_DATA_DIR": str(folder)}
    with (folder / "log").open("w") as log:
        server = subprocess.Popen(command, env=variables, cwd=folder, stdout=log, stderr=log)
    try:
        wait_for(lambda: answers(url), 600, "Label Studio")
        return figures([Annotator(url, f"doctor{number}") for number in range(reviewers)], wordings)
    finally:
        server.terminate()
        server.wait()


def answers(url):
    with suppress(requests.ConnectionError), requests.Session() as session:
        session.trust_env = False
        return session.get(f"{url}/health").ok


def figures(users, wordings):
    owner, found = users[0], {}
    project = owner.call("POST", "/api/projects/", json={"title": "terms", "label_config": CONFIG}).json()["id"]
    tasks = (
        {"data": {"term": wording}, "predictions": [{"score": number % 997 / 997, "result": result(term)}]}
        for number, (wording, term) in enumerate(wordings.items())
    )
    started = time.perf_counter()
    while batch := list(islice(tasks, ROWS_A_REQUEST)):
        owner.call("POST", f"/api/projects/{project}/import", json=batch)
    found["Import"] = len(wordings) / (time.perf_counter() - started)

    found["Review step, median"] = median_ms([took for _, took in owner.review(project, STEPS_ALONE)])
    queue = {"project": project, "page_size": 30, "query": json.dumps({"ordering": ["tasks:predictions_score"]})}
    first_page = [seconds(lambda: owner.call("GET", "/api/tasks/", params=queue)) for _ in range(9)]
    found["First page of the queue"] = median_ms(first_page)
    started = time.perf_counter()
    with ThreadPoolExecutor(len(users)) as pool:
        given = Counter(task for done in pool.map(lambda u: u.review(project, STEPS_EACH), users) for task, _ in done)
    found["Ten reviewers at once"] = given.total() / (time.perf_counter() - started)
    found["Items given to two people"] = sum(count > 1 for count in given.values())
    everything = {"exportType": "JSON", "download_all_tasks": "true"}
    found["Export of everything"] = seconds(
        lambda: owner.call("GET", f"/api/projects/{project}/export", params=everything)
    )
    return found
