"""Models run in workers. A request waits a little for its job, and otherwise says where to ask again."""

import threading
from dataclasses import dataclass
from time import monotonic, sleep
from typing import TYPE_CHECKING

from django.shortcuts import get_object_or_404
from django.urls import reverse

from clinic.jobs.models import ACTIVE, Job

if TYPE_CHECKING:
    from clinic.api.operations import Call

# A web process has four threads, and one must stay free for the pages.
_waiters = threading.Semaphore(3)


@dataclass
class NotYet(Exception):
    """Answered with 202."""

    job: Job
    location: str


@dataclass
class Stopped(Exception):
    """The job failed or was cancelled. Answered with 422."""

    job: Job
    location: str


def finish(request: Call, job: Job | None, ask_again: str, *ids: object) -> None:
    """Return only if the job is done. `ask_again` names the operation that will give the result."""
    if not job:
        return
    if job.is_active and _waiters.acquire(blocking=False):
        try:
            _wait(job, request.deadline)
        finally:
            _waiters.release()
    job = get_object_or_404(Job, pk=job.pk)
    if job.is_active or job.is_stopped:
        location = request.build_absolute_uri(reverse(f"api:{ask_again}", args=ids))
        raise (NotYet if job.is_active else Stopped)(job, location)


def finished(request: Call, job: Job | None) -> Job:
    """For work that has no result but its own end."""
    assert job
    finish(request, job, "job_when_done", job.pk)
    return get_object_or_404(Job, pk=job.pk)


def _wait(job: Job, deadline: float) -> None:
    started = monotonic()
    while monotonic() < deadline and Job.objects.filter(pk=job.pk, status__in=ACTIVE).exists():
        sleep(min(0.25, 0.01 + (monotonic() - started) / 20))
