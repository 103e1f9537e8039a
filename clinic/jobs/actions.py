"""A job's life outside a worker: queued, cancelled, tried again, or recovered by the sweep."""

import logging
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from clinic.accounts.actions import audit, authorise
from clinic.accounts.models import User
from clinic.accounts.roles import Permission
from clinic.celery import app
from clinic.errors import Conflict, as_json
from clinic.jobs.kinds import KINDS
from clinic.jobs.models import ACTIVE, Job, Status, lease
from ml.messages import InputError, gettext_noop

logger = logging.getLogger(__name__)

MAX_CRASHES = 3
CRASHED = gettext_noop(
    "The job was interrupted %(count)s times. Check the server's memory, disk and database, then retry it."
)


def visible_jobs(user: User) -> QuerySet[Job]:
    return Job.objects.all() if Permission.ADMINISTER in user.permissions else Job.objects.filter(owner=user)


@transaction.atomic
def enqueue(kind: str, subject: object, *, owner: User, again: bool = False, **arguments: Any) -> Job:
    """Queue a job, or return the active one for the same kind and subject. The calling action checks permission.

    With `again`, an active job that is already running will run once more.
    """
    fields = {"kind": kind, "queue": KINDS[kind].queue, "owner": owner, "arguments": arguments}
    job, created = Job.objects.select_for_update().get_or_create(
        key=f"{kind}:{subject}", status__in=ACTIVE, defaults={**fields, "due": timezone.now() + lease()}
    )
    if created:
        send(job)
    elif again and job.status == Status.RUNNING:
        Job.objects.filter(pk=job.pk).update(again=True)
    return job


def send(job: Job) -> None:
    def publish() -> None:
        try:
            app.send_task("run_job", [job.pk], queue=job.queue, retry=False)
        except Exception:
            logger.warning("The broker did not take job %s; the sweep will send it again.", job.pk)

    transaction.on_commit(publish)


def requeue(job: Job, matching: QuerySet[Job], **changes: Any) -> bool:
    queued = matching.update(status=Status.QUEUED, due=timezone.now() + lease(), expected_end=None, **changes)
    if queued:
        send(job)
    return bool(queued)


@transaction.atomic
def stop(job: Job, matching: QuerySet[Job], status: Status, error: InputError | None = None) -> bool:
    clean_up = KINDS[job.kind].clean_up
    # Cleaning up removes what the cursor pointed past.
    cursor = 0 if clean_up else F("cursor")
    stopped = matching.update(status=status, error=error and as_json(error), finished=timezone.now(), cursor=cursor)
    if stopped and clean_up:
        clean_up(job.arguments)
    return bool(stopped)


@transaction.atomic
def cancel(*, actor: User, job: Job) -> None:
    _authorise_for(actor, job)
    if not stop(job, Job.objects.filter(pk=job.pk, status__in=ACTIVE), Status.CANCELLED):
        raise Conflict(gettext_noop("The job has already ended."))
    audit(actor, "cancel_job", job)


@transaction.atomic
def retry(*, actor: User, job: Job) -> None:
    """Carry on from the job's last commit or checkpoint."""
    _authorise_for(actor, job)
    superseded = Job.objects.filter(key=job.key, pk__gt=job.pk).exists()
    stopped = Job.objects.filter(pk=job.pk, status__in=[Status.FAILED, Status.CANCELLED])
    if superseded or not requeue(job, stopped, crashes=0, error=None, finished=None):
        raise Conflict(gettext_noop("The job has already been started again."))
    audit(actor, "retry_job", job)


def sweep() -> None:
    """The one recovery path: send again every job whose message was lost or whose worker fell silent."""
    overdue = Job.objects.filter(status__in=ACTIVE, due__lt=timezone.now())
    for job in overdue:
        unchanged = overdue.filter(pk=job.pk, status=job.status, attempt=job.attempt)
        crashes = job.crashes + (job.status == Status.RUNNING)
        if crashes > MAX_CRASHES:
            stop(job, unchanged, Status.FAILED, InputError(CRASHED, count=crashes))
        else:
            requeue(job, unchanged, crashes=crashes)


def _authorise_for(actor: User, job: Job) -> None:
    if job.owner_id != actor.pk:
        authorise(actor, Permission.ADMINISTER)
