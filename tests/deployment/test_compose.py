"""The container layout, started on an empty volume. No image is built or run."""

import json
import re
import socket
import ssl
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import urlsplit

import psycopg
import pytest
import redis
import requests
from prometheus_client.parser import text_string_to_metric_families

from tests.deployment.native_compose import DOCKER, SERVICES, NativeCompose
from tests.installation import Installation
from tests.main_job import SecureWebUser, check_main_job
from tests.programs import needs_servers
from tests.services import wait_for

SECRET_WORDS = "zhangsan-has-cancer"


@pytest.fixture(scope="module")
def stack():
    needs_servers()
    with tempfile.TemporaryDirectory(prefix="xinglin-compose-") as folder:
        stack = NativeCompose(folder)
        try:
            stack.up()
            stack.authority = stack.folder / "data/tls/authority.crt"
            stack.welcome = stack.run("web", "xinglin", "welcome").stdout.split()[-1]
            yield stack
        finally:
            stack.down()


def get(stack, path, **options):
    with requests.Session() as session:
        session.trust_env = False
        return session.get(stack.url + path, verify=stack.authority, timeout=60, **options)


def connect(stack):
    plain = socket.create_connection(("127.0.0.1", urlsplit(stack.url).port), timeout=60)
    return ssl.create_default_context(cafile=stack.authority).wrap_socket(plain, server_hostname="localhost")


def scrape(stack):
    text = get(stack, "/metrics", headers={"Authorization": f"Bearer {stack.dotenv['XINGLIN_METRICS_TOKEN']}"}).text
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return {(sample.name, *sorted(sample.labels.values())): sample.value for sample in samples}


def query(stack, sql):
    with psycopg.connect(stack.environment("web")["DATABASE_URL"]) as connection:
        return connection.execute(sql).fetchall()


def test_no_service_is_root_unchecked_or_open_and_no_secret_has_a_default():
    assert re.search(r"^USER [1-9]", (DOCKER / "Dockerfile").read_text(), re.MULTILINE)
    for name, service in SERVICES.items():
        assert service["image"].startswith("xinglin") or service["user"] == name
        assert service["healthcheck"]["test"]
        assert ("ports" in service) == (name == "web")
    assert set(re.findall(r"\$\{\w*(?:PASSWORD|TOKEN|KEY)(..)", json.dumps(SERVICES))) == {":?"}
    for setting in ("command", "environment", "volumes"):
        assert SERVICES["worker-gpu"][setting] == SERVICES["worker-train"][setting]


def test_processes_that_start_together_set_up_once(stack):
    assert not query(stack, "SELECT 1 FROM django_migrations GROUP BY app, name HAVING count(*) > 1")
    assert not query(stack, "SELECT 1 FROM review_modelversion GROUP BY track_id HAVING count(*) > 1")
    # Another process made the link, so it opens only if both have the same secret key.
    assert get(stack, stack.welcome.removeprefix(stack.url)).status_code == 200


def test_the_database_and_the_broker_want_their_passwords(stack):
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(host="127.0.0.1", port=stack.ports["5432"], user="xinglin", password="xinglin")
    with pytest.raises(redis.AuthenticationError):
        redis.Redis("127.0.0.1", int(stack.ports["6379"])).ping()


def test_the_main_job_runs_over_https(stack):
    site = Installation(stack.folder, DATABASE_URL="", CELERY_BROKER_URL="")
    site.environment = stack.environment("web")
    site.add_users(owner=["researcher"])
    owner = SecureWebUser(stack.url, "owner", stack.authority)
    check_main_job(owner)
    assert {cookie.name for cookie in owner.session.cookies if cookie.secure} >= {"sessionid", "csrftoken"}
    assert "max-age=31536000" in owner.get("/").headers["Strict-Transport-Security"]
    assert scrape(stack)["xinglin_jobs", "done", "export"] == 1


def test_browsers_spare_connections_hold_nobody_up(stack):
    with ExitStack() as spares:
        for _ in range(30):
            spares.enter_context(connect(stack))
        assert get(stack, "/ready/").status_code == 200


def test_metrics_add_up_across_the_web_processes(stack):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(get, [stack] * 40, ["/live/"] * 40))
    for _ in range(4):
        metrics = scrape(stack)
        assert metrics["xinglin_requests_total", "200", "GET", "home:live"] == 40
    assert [metrics["xinglin_workers", queue] for queue in ("cpu", "predict", "train")] == [1, 1, 1]
    assert metrics["xinglin_schedulers",] == 1


def test_the_scheduler_resends_a_job_whose_message_was_lost(stack):
    lost = "UPDATE jobs_job SET status = 'queued', finished = NULL, due = now() WHERE id = 1 RETURNING attempt"
    ((attempt,),) = query(stack, lost)
    resent = [("done", attempt + 1)]
    wait_for(lambda: query(stack, "SELECT status, attempt FROM jobs_job WHERE id = 1") == resent, pause=0.5)


def test_logs_are_json_and_quote_neither_requests_nor_messages_nor_the_link(stack):
    with connect(stack) as connection:
        connection.sendall(f"GET /?q={SECRET_WORDS} HTTP/{SECRET_WORDS}\r\n\r\n".encode())
        assert b" 400 " in connection.recv(100)
    assert get(stack, "/", headers={"Host": SECRET_WORDS}).status_code == 400
    send = f"from clinic.celery import app; app.send_task('run_job', ['{SECRET_WORDS}'], queue='cpu')"
    stack.run("web", "xinglin", "shell", "-c", send).check_returncode()
    wait_for(lambda: "ValueError" in stack.log("worker-cpu"), what="Celery's report")

    logs = {name: stack.log(name) for name in stack.processes if name not in ("postgres", "redis")}
    assert SECRET_WORDS not in str(logs) and stack.welcome.split("/")[-2] not in str(logs)
    announced = logs["web"].partition("xinglin welcome")[2].partition("\n")[2]
    lines = [json.loads(line) for log in (logs | {"web": announced}).values() for line in log.splitlines()]
    assert {"gunicorn.error", "django.security.DisallowedHost", "celery.app.trace"} <= {
        line["logger"] for line in lines
    }


def test_without_its_database_the_server_is_alive_but_not_ready(stack):
    stack.run("postgres", "pg_ctl", "stop", "--mode=fast").check_returncode()
    assert not stack.is_healthy("web")
    assert [get(stack, path).status_code for path in ("/live/", "/ready/")] == [200, 503]
    assert scrape(stack)["xinglin_database_up",] == 0
