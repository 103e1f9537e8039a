"""Each fault strikes while a doctor is reviewing."""

import errno
import subprocess
import time

import psutil
from django.conf import settings
from django.core.files.base import ContentFile
from django.db import connection

from clinic.jobs import actions as jobs
from clinic.jobs.models import Job, Worker, latest_job
from clinic.records.actions import request_export
from clinic.records.exporting import export_path
from clinic.terms.actions import apply_sheet, upload_sheet
from clinic.training.actions import retrain
from tests import made_up
from tests.services import wait_for

ROWS = 30_000


def _import_midway(ward):
    job = ward.start_import(ROWS)
    ward.wait_until(job, status="running", cursor__gt=0)
    return job


def _assert_resumed(ward, job):
    ward.wait_until(job, finished__isnull=False)
    job.refresh_from_db()
    assert job.attempt > 1, "the fault came too late to interrupt the job"


def kill_during_import(ward):
    job = _import_midway(ward)
    ward.kill_worker("cpu")
    _assert_resumed(ward, job)


def kill_during_prediction(ward):
    ward.wait_until(ward.start_import(3000, unseen=9000), status="done")
    job = latest_job("suggest", ward.track.pk)
    ward.wait_until(job, status="running", cursor__gt=0)
    ward.kill_worker("predict")
    _assert_resumed(ward, job)


def kill_during_training(ward):
    pairs = "".join(f"{text},{term}\n" for text, term in made_up.unseen_wordings(300, seed=-1).items())
    file = ContentFile(f"original,standard\n{pairs}".encode(), name="pairs.csv")
    apply_sheet(
        actor=ward.admin,
        sheet=upload_sheet(actor=ward.admin, vocabulary=ward.track.vocabulary, file=file, holds="pairs"),
    )
    ward.wait_for_jobs()
    run = retrain(actor=ward.admin, track=ward.track, method="fast")
    ward.wait_until(run.job, status="running", stage__gt="")
    ward.kill_worker("train")
    _assert_resumed(ward, run.job)
    assert ward.track.versions.count() == 2


def restart_broker(ward):
    """The broker comes back empty, having lost the message of a job."""
    upload = next(iter(ward.uploads))
    if ward.broker:
        ward.broker.stop()
        job = request_export(actor=ward.admin, upload=upload, table="long", language="en")
        time.sleep(2)
        ward.broker.start()
    else:
        ward.kill_worker("cpu")
        job = request_export(actor=ward.admin, upload=upload, table="long", language="en")
        for message in (settings.BROKER_DIR / "messages").iterdir():
            message.unlink(missing_ok=True)
    ward.wait_until(job, status="done")


def restart_database(ward):
    """SQLite lives inside our processes, so there all of them are killed at once."""
    job = _import_midway(ward)
    if ward.postgres:
        ward.postgres.stop()
        time.sleep(2)
        ward.postgres.start()
        connection.close()
    else:
        server = psutil.Process(ward.site.process.pid)
        for process in [server, *server.children(recursive=True)]:
            process.kill()
        ward.site.process.wait()
        ward.site.start()
    _assert_resumed(ward, job)


def deliver_twice(ward):
    """With a second worker, so that the two deliveries can race."""
    second = ward.site.spawn("worker", "cpu", stderr=subprocess.DEVNULL)
    try:
        wait_for(lambda: Worker.objects.filter(name__startswith=f"cpu.{second.pid}@").exists(), what="the worker")
        job = ward.start_import(ROWS // 3)
        for _ in range(3):
            jobs.send(job)
        ward.wait_until(job, status="done")
        assert Job.objects.get(pk=job.pk).attempt == 1
    finally:
        second.terminate()
        second.wait()


def fill_disk(ward):
    upload = max(ward.uploads, key=lambda upload: len(ward.uploads[upload]))
    job = request_export(actor=ward.admin, upload=upload, table="workbook", language="en")
    ward.wait_until(job, status="running", progress__gt=0)
    filler = settings.DATA_DIR / "filler"
    with filler.open("wb", buffering=0) as file:
        deadline = time.monotonic() + 2 * settings.JOB_LEASE_SECONDS
        while time.monotonic() < deadline:
            try:
                file.write(bytes(2**20))
            except OSError as error:
                assert error.errno == errno.ENOSPC
                time.sleep(0.05)
    assert not export_path(upload, "workbook").exists(), "a partial export was left in place"
    filler.unlink()
    ward.wait_until(job, finished__isnull=False)
    job.refresh_from_db()
    if job.status == "failed":
        assert "disk" in job.error["template"], job.error
        jobs.retry(actor=ward.admin, job=job)
    ward.wait_until(job, status="done")


def ten_reviewers(ward):
    target = len(ward.confirmed) + 500
    with ward.reviewing(doctors=10, pause=0):
        wait_for(lambda: len(ward.confirmed) >= target, 300, "500 decisions")


FAULTS = [
    kill_during_import,
    kill_during_prediction,
    kill_during_training,
    restart_broker,
    restart_database,
    deliver_twice,
    fill_disk,
    ten_reviewers,
]
