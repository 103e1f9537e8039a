import errno
import logging
from datetime import timedelta

import pytest
from django.utils import timezone

from clinic.jobs import actions, work
from clinic.jobs.kinds import KINDS, Kind
from clinic.jobs.models import Job
from clinic.logs import DiscreetFormatter
from clinic.records import importing
from clinic.records.models import Mention, Record
from tests.clinic.steps import csv_file, run_jobs, start_import


class Killed(BaseException):
    """Stands for SIGKILL: nothing in the worker handles it. `make drill` sends the real signal."""


@pytest.fixture
def queue_job(monkeypatch, admin):
    def enqueue(handle, subject=1, **options):
        monkeypatch.setitem(KINDS, f"test{subject}", Kind("Test", "cpu", handle, None))
        return actions.enqueue(f"test{subject}", subject, owner=admin, **options)

    return enqueue


def expire_leases():
    Job.objects.update(due=timezone.now() - timedelta(seconds=1))
    actions.sweep()


def test_a_job_asked_for_twice_and_delivered_twice_runs_once(queue_job):
    runs = []
    job = queue_job(runs.append)
    assert queue_job(runs.append) == job
    work.run(job.pk)
    work.run(job.pk)
    assert len(runs) == 1


def test_input_that_arrives_while_a_job_runs_is_not_missed(queue_job):
    runs = []

    def handle(running):
        runs.append(running)
        if len(runs) == 1:
            queue_job(handle, again=True)

    queue_job(handle)
    run_jobs()
    assert (len(runs), Job.objects.get().status) == (2, "done")


def test_a_worker_that_lost_its_lease_commits_nothing(queue_job):
    commits = []

    def handle(running):
        if running.job.attempt == 1:
            expire_leases()
            work.run(running.job.pk)
        with running.commit():
            commits.append(running.job.attempt)

    work.run(queue_job(handle).pk)
    assert commits == [2]


def test_bulk_work_gives_way_to_a_job_that_is_waiting(queue_job):
    order = []

    def bulk(running):
        for chunk in range(running.job.cursor, 2):
            with running.commit(cursor=chunk + 1):
                order.append(chunk)
            running.give_way()

    queue_job(bulk)
    queue_job(lambda _: order.append("doctor"), subject=2)
    run_jobs()
    assert order == [0, "doctor", 1]


def test_a_job_that_keeps_killing_its_worker_ends_with_a_clear_error(queue_job):
    def handle(running):
        raise Killed

    job = queue_job(handle)
    for _ in range(actions.MAX_CRASHES + 1):
        with pytest.raises(Killed):
            work.run(job.pk)
        expire_leases()
    job.refresh_from_db()
    assert job.status == "failed"
    assert "interrupted 4 times" in job.message


@pytest.mark.parametrize(
    ("error", "message"), [(OSError(errno.ENOSPC, "full"), "The disk is full"), (KeyError("张三"), "(KeyError)")]
)
def test_a_failure_is_explained_without_patient_text(queue_job, caplog, error, message):
    def handle(running):
        raise error

    caplog.handler.setFormatter(DiscreetFormatter())
    with caplog.at_level(logging.ERROR):
        work.run(queue_job(handle).pk)
    assert message in Job.objects.get().message
    assert "张三" not in Job.objects.get().message + caplog.handler.stream.getvalue()


@pytest.fixture
def interrupted_import(monkeypatch, researcher, track):
    monkeypatch.setattr(importing, "CHUNK_ROWS", 2)
    _, job = start_import(researcher, csv_file("病历号,症状\n" + "1,发热、咳嗽\n" * 5))
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(work.Work, "report", lambda *_: (_ for _ in ()).throw(Killed))
        work.run(job.pk)
    assert Record.objects.count() == 2
    assert not track.items.filter(occurrences__gt=0).exists()
    return job


def test_an_interrupted_import_resumes_without_doubling(interrupted_import, track):
    expire_leases()
    run_jobs()
    assert (Record.objects.count(), Mention.objects.count()) == (5, 10)
    assert list(track.items.values_list("occurrences", flat=True)) == [5, 5]


def test_a_cancelled_import_leaves_nothing_and_can_start_again(visit, researcher, interrupted_import, track):
    visit(researcher).post(f"/jobs/{interrupted_import.pk}/cancel/")
    assert not (Record.objects.exists() or track.items.exists())
    visit(researcher).post(f"/jobs/{interrupted_import.pk}/retry/")
    run_jobs()
    assert Record.objects.count() == 5
