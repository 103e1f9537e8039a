"""Production settings, metrics and logs. tests/deployment tries them on real servers."""

import io
import json
import logging
import runpy
from datetime import timedelta

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.management.base import CommandError
from django.test import Client
from django.utils import timezone

from clinic.accounts.actions import audit, first_admin_token, system_user
from clinic.home.background import Heartbeat
from clinic.home.management.commands import serve
from clinic.jobs.models import Job, Worker
from clinic.logs import DiscreetFormatter
from clinic.settings import serving
from tests.clinic.steps import csv_file, import_records, start_import

PRIVATE = "张三患肺癌"


@pytest.fixture
def configure(settings, monkeypatch):
    def with_environment(**environment):
        for name, value in environment.items():
            monkeypatch.setenv(f"XINGLIN_{name}", value)
        for name, value in runpy.run_path(serving.__file__).items():
            if name.isupper() and name != "LOGGING":
                setattr(settings, name, value)
        return Client(SERVER_NAME=settings.ALLOWED_HOSTS[-1])

    return with_environment


@pytest.fixture
def logged():
    handler = logging.StreamHandler(io.StringIO())
    handler.setFormatter(DiscreetFormatter())
    logging.root.addHandler(handler)
    yield lambda: [json.loads(line) for line in handler.stream.getvalue().splitlines()]
    logging.root.removeHandler(handler)


@pytest.mark.parametrize(("https", "status"), [("", 301), ("proxy", 200)])
def test_naming_a_host_demands_https_and_only_a_proxy_is_believed(configure, https, status):
    client = configure(HOSTS="xinglin.example", HTTPS=https)
    assert client.get("/sign-in/")["Location"] == "https://xinglin.example/sign-in/"
    assert client.get("/sign-in/", headers={"X-Forwarded-Proto": "https"}).status_code == status
    assert client.get("/ready/").status_code == 200


def test_a_mistyped_setting_or_a_forgotten_one_never_means_plain_http(configure):
    with pytest.raises(CommandError, match="XINGLIN_HOSTS"):
        serve.Command().handle(host="0.0.0.0")
    with pytest.raises(ImproperlyConfigured):
        configure(HOSTS="xinglin.example", HTTPS="yes")


def test_metrics_are_closed_without_the_token(configure):
    assert Client().get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
    client = configure(METRICS_TOKEN="only-for-tests")
    for sent in ("", "Bearer ", "Bearer only-for", "Bearer é"):
        assert client.get("/metrics", headers={"Authorization": sent}).status_code == 401


def test_metrics_show_the_backlog_and_the_queues_and_quote_no_request(configure, researcher, track):
    client = configure(METRICS_TOKEN="only-for-tests")
    import_records(researcher, "说不清的难受", "另一种难受")
    start_import(researcher, csv_file("症状\n头痛"))
    audit(system_user(), "backup", system_user())
    client.generic("INVENTED", "/no-such-page/?q=private")
    text = client.get("/metrics", headers={"Authorization": "Bearer only-for-tests"}).text
    assert f'xinglin_review_backlog{{capability="terms",track="{track.pk}"}} 2.0' in text
    assert 'xinglin_queue_jobs{queue="cpu",status="queued"} 1.0' in text
    assert 'xinglin_workers{queue="cpu"} 0.0' in text
    assert 'xinglin_requests_total{method="other",route="other",status="404"}' in text
    assert float(text.rpartition("\nxinglin_last_backup_timestamp_seconds ")[2]) > timezone.now().timestamp() - 3600
    assert not [word for word in ("INVENTED", "no-such-page", "private", "症状") if word in text]


def test_a_request_is_logged_by_its_route(configure, logged):
    token = first_admin_token()
    configure(LOG_REQUESTS="1").get(f"/welcome/{token}/", {"q": PRIVATE})
    (line,) = logged()
    assert (line["route"], line["method"], line["status_code"]) == ("accounts:first_admin", "GET", 200)
    assert token not in str(line) and PRIVATE not in str(line)


def test_a_log_keeps_the_codes_words_and_numbers_and_nothing_else(logged):
    logger = logging.getLogger("library")
    logger.error("Job %s failed on %r.", 7, PRIVATE)
    logger.error(f"Built from {PRIVATE}")
    logger.error(PRIVATE + " %s", 7)
    logger.error("Named %(text)s", {"text": PRIVATE}, extra={"text": PRIVATE, "user_id": PRIVATE})
    logger.error({"text": PRIVATE})
    try:
        try:
            int(PRIVATE)
        except ValueError as error:
            raise KeyError(PRIVATE) from error
    except KeyError as error:
        logger.exception("Caught %s", error)
    lines = logged()
    assert PRIVATE not in str(lines)
    assert [line["message"] for line in lines[:2]] == ["Job 7 failed on [withheld].", "[withheld]"]
    assert [error["type"] for error in lines[-1]["errors"]] == ["KeyError", "ValueError"]
    assert __file__ in lines[-1]["errors"][0]["stack"][0]


def test_workers_do_the_upkeep_only_while_no_scheduler_does(researcher, track):
    _upload, job = start_import(researcher, csv_file("症状\n头痛"))
    worker, scheduler = Heartbeat(["cpu"], None), Heartbeat([], None)

    def resends(heartbeat):
        Job.objects.filter(pk=job.pk).update(due=timezone.now())
        heartbeat.beat()
        return Job.objects.get(pk=job.pk).due > timezone.now()

    assert [resends(worker), resends(scheduler), resends(worker)] == [True, True, False]
    Worker.objects.filter(name=scheduler.name).update(seen=timezone.now() - timedelta(minutes=45))
    assert resends(worker)
