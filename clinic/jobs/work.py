"""A job's life inside a worker: claimed, run under a lease, and ended."""

import errno
import gc
import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from clinic.jobs import actions
from clinic.jobs.kinds import KINDS
from clinic.jobs.models import Job, Status, lease
from ml.messages import InputError, gettext_noop

logger = logging.getLogger(__name__)

BEATS_PER_LEASE = 8


class Released(Exception):
    """The job is no longer this worker's: it was cancelled, taken over, or put back in the queue."""


class Work:
    """What a handler gets: its job, and the only way to save anything for it."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.arguments = job.arguments
        self._first_report: tuple[float, float] | None = None

    @property
    def owned(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, attempt=self.job.attempt, status=Status.RUNNING)

    @contextmanager
    def commit(self, cursor: int | None = None) -> Iterator[None]:
        """A transaction that happens only while the job is still ours. Compute first, then write inside it."""
        cursor = self.job.cursor if cursor is None else cursor
        with transaction.atomic():
            self._update(cursor=cursor)
            yield
        self.job.cursor = cursor

    def report(self, done: float, stage: str = "") -> None:
        now = time.monotonic()
        since, done_then = self._first_report = self._first_report or (now, done)
        expected_end = None
        if done > done_then + 0.01:
            expected_end = timezone.now() + timedelta(seconds=(now - since) / (done - done_then) * (1 - done))
        self._update(progress=done, stage=stage, expected_end=expected_end)

    def give_way(self) -> None:
        """Between chunks of bulk work, go to the back of the queue if a job that has not started is waiting."""
        if Job.objects.filter(queue=self.job.queue, status=Status.QUEUED, attempt=0).exists():
            actions.requeue(self.job, self.owned)
            raise Released

    def renew(self) -> None:
        self.owned.update(due=timezone.now() + lease())

    def _update(self, **changes: object) -> None:
        if not self.owned.update(due=timezone.now() + lease(), **changes):
            raise Released


def run(job_id: int) -> None:
    """Run the job if it is waiting. A message delivered twice finds that it is not."""
    with transaction.atomic():
        claimed = Job.objects.filter(pk=job_id, status=Status.QUEUED).update(
            status=Status.RUNNING, attempt=F("attempt") + 1, due=timezone.now() + lease()
        )
        if not claimed:
            return
        work = Work(Job.objects.get(pk=job_id))
    # Jobs make millions of tuples, and by default the collector would keep walking every loaded model.
    gc.set_threshold(50_000)
    try:
        with repeating(work.renew):
            result = KINDS[work.job.kind].handle(work)
        done = {"status": Status.DONE, "progress": 1, "result": result, "finished": timezone.now()}
        if not work.owned.filter(again=False).update(**done):
            actions.requeue(work.job, work.owned, again=False, cursor=0)
    except Released:
        pass
    except KeyboardInterrupt, SystemExit:
        # The process is being stopped, so the next worker need not wait for the lease to end.
        connection.close()
        actions.requeue(work.job, work.owned)
        raise
    except OperationalError, InterfaceError:
        logger.exception("Job %s lost the database; the sweep will resume it.", job_id)
        connection.close()
    except Exception as error:
        actions.stop(work.job, work.owned, Status.FAILED, _explain(error, job_id))


def run_here(jobs: QuerySet[Job]) -> None:
    """Return when none of `jobs` is active, running in this process those that no worker takes."""
    while active := list(jobs.filter(finished=None).order_by("due")):
        actions.sweep()
        if queued := [job for job in active if job.status == Status.QUEUED]:
            run(queued[0].pk)
        else:
            time.sleep(0.1)


@contextmanager
def repeating(function: Callable[[], None]) -> Iterator[None]:
    """Call `function` in a thread, several times a lease, for as long as the block runs."""
    ended = threading.Event()

    def repeat() -> None:
        while not ended.wait(lease().total_seconds() / BEATS_PER_LEASE):
            try:
                function()
            except Exception:
                logger.exception("A heartbeat failed.")
                connection.close()
        connection.close()

    threading.Thread(target=repeat, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def _explain(error: Exception, job_id: int) -> InputError:
    if isinstance(error, InputError):
        return error
    # safetensors and LightGBM report a full disk in exceptions of their own.
    if getattr(error, "errno", None) == errno.ENOSPC or "No space left" in str(error):
        return InputError(gettext_noop("The disk is full. Free some space, then retry."))
    if isinstance(error, MemoryError):
        return InputError(gettext_noop("The server ran out of memory. Retry when it is less busy."))
    logger.exception("Job %s failed.", job_id)
    message = gettext_noop("An unexpected error (%(name)s) stopped the job. The server's log says where.")
    return InputError(message, name=type(error).__name__)
