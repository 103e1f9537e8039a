from contextvars import ContextVar
from datetime import datetime, timedelta

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from clinic.accounts.models import User
from clinic.errors import translate
from clinic.jobs.kinds import KINDS


class Status(models.TextChoices):
    QUEUED = "queued", _("Queued")
    RUNNING = "running", _("Running")
    DONE = "done", _("Done")
    FAILED = "failed", _("Failed")
    CANCELLED = "cancelled", _("Cancelled")


ACTIVE = [Status.QUEUED, Status.RUNNING]
request_started: ContextVar[datetime | None] = ContextVar("request_started", default=None)


def lease() -> timedelta:
    return timedelta(seconds=settings.JOB_LEASE_SECONDS)


class Job(models.Model):
    """The truth about a piece of background work. A Celery message carries only its id.

    `attempt` rises with every claim, which is how a worker knows that the job is still its own. `due` is when the
    sweep steps in: the end of a running job's lease, or the time to send a queued one again. `again` asks a running
    job to start over when it ends, because its input has changed.
    """

    kind = models.CharField(max_length=40)
    key = models.CharField(max_length=100)
    queue = models.CharField(max_length=10)
    arguments = models.JSONField()
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED, db_index=True)
    attempt = models.PositiveIntegerField(default=0)
    crashes = models.PositiveIntegerField(default=0)
    again = models.BooleanField(default=False)
    due = models.DateTimeField()
    cursor = models.BigIntegerField(default=0)
    progress = models.FloatField(default=0)
    stage = models.CharField(max_length=200, blank=True)
    expected_end = models.DateTimeField(null=True)
    result = models.JSONField(null=True)
    error = models.JSONField(null=True)
    created = models.DateTimeField(auto_now_add=True)
    finished = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint("key", condition=models.Q(status__in=ACTIVE), name="one_active_job_per_key")
        ]
        indexes = [models.Index(fields=["key"])]

    @property
    def title(self) -> str:
        return str(KINDS[self.kind].title)

    @property
    def is_active(self) -> bool:
        return self.status in ACTIVE

    @property
    def is_stopped(self) -> bool:
        return self.status in (Status.FAILED, Status.CANCELLED)

    @property
    def has_no_worker(self) -> bool:
        return self.is_active and self.queue not in served_queues()

    @property
    def message(self) -> str:
        return translate(self.error) if self.error else ""

    @property
    def time_left(self) -> str:
        if self.status != Status.RUNNING or not self.expected_end:
            return ""
        minutes, seconds = divmod(max(0, int((self.expected_end - timezone.now()).total_seconds())), 60)
        return f"{minutes}:{seconds:02}"


def latest_job(kind: str, subject: object) -> Job | None:
    """In a request, a job that ended since it began still counts as running.

    The page may have read its data before the job saved, so it must poll once more and be drawn again.
    """
    job, started = Job.objects.filter(key=f"{kind}:{subject}").last(), request_started.get()
    if job and job.finished and started and job.finished >= started:
        job.status = Status.RUNNING
    return job


class Worker(models.Model):
    """A heartbeat. Celery's own ping cannot tell a busy worker from a dead one."""

    name = models.CharField(max_length=200, unique=True)
    queues = models.JSONField()
    trains_on_gpu = models.BooleanField(default=False)
    seen = models.DateTimeField()

    @property
    def is_alive(self) -> bool:
        return self.seen >= _alive_since()


def _alive_since() -> datetime:
    return timezone.now() - lease() / 2


def live_workers() -> models.QuerySet[Worker]:
    return Worker.objects.filter(seen__gte=_alive_since())


def served_queues() -> set[str]:
    return {queue for worker in live_workers() for queue in worker.queues}
