"""What the home page lists for each role. The number of queries is fixed, and none reads a whole queue."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import Count, Exists, IntegerField, Max, OuterRef, QuerySet, Subquery
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from clinic.accounts.models import User, people
from clinic.home.backups import last_backup
from clinic.jobs.kinds import QUEUES
from clinic.jobs.models import Job, Status, served_queues
from clinic.records.models import Holding, Upload
from clinic.replies.actions import reading
from clinic.review import queues
from clinic.review.capabilities import CAPABILITIES
from clinic.review.models import Label, ModelVersion, Track
from clinic.simplify.models import Source as Passages
from clinic.staging.models import Source as StagingSource
from clinic.staging.models import is_enabled

MAX_COUNTED = 9999
RECENT_UPLOADS = 6
LOW_DISK_BYTES = 2 * 2**30
BACKUP_IS_OLD = timedelta(days=7)
FAILURE_IS_RECENT = timedelta(days=7)


@dataclass(frozen=True)
class Task:
    """One line of the home page. `tone` is a class of the style sheet."""

    title: str
    url: str
    note: str = ""
    count: int = 0
    tone: str = ""

    @property
    def shown_count(self) -> str:
        return f"{MAX_COUNTED:,}+" if self.count > MAX_COUNTED else f"{self.count:,}"


class _CountUpToLimit(Subquery):
    template = "(SELECT COUNT(*) FROM (%(subquery)s) AS counted)"

    def __init__(self, rows: QuerySet[Any]) -> None:
        super().__init__(rows.values("pk")[: MAX_COUNTED + 1], output_field=IntegerField())


def tracks_in_use() -> QuerySet[Track]:
    tracks = Track.objects.select_related("vocabulary").order_by("-capability", "pk")
    return tracks if is_enabled() else tracks.exclude(capability="staging")


def for_doctor(user: User) -> Iterator[Task]:
    # A corpus's items join no queue.
    tracks = list(tracks_in_use().exclude(capability="cases"))
    # Without the queue's order, SQLite picks an index that also holds every settled item.
    counted = {f"track_{t.pk}": _CountUpToLimit(queues.open_to(user, t).order_by("-occurrences")) for t in tracks}
    urgent = _CountUpToLimit(reading.waiting().filter(urgent=True))
    counts: Mapping[str, Any] = people().filter(pk=user.pk).values(urgent=urgent, **counted).get()
    if counts["urgent"]:
        yield Task(
            _("Consultations with a danger sign"), reverse("replies:consultations"), "", counts["urgent"], "error"
        )
    for track in tracks:
        if count := counts[f"track_{track.pk}"]:
            yield Task(str(track), track.queue_url, str(track.traits.title) if track.vocabulary else "", count)
    yield from _proposed_words()


def _proposed_words() -> Iterator[Task]:
    proposed = Label.objects.filter(status=Label.Status.PROPOSED).order_by()
    counts = dict(proposed.values_list("vocabulary").annotate(Count("pk")))
    for track in Track.objects.select_related("vocabulary").exclude(vocabulary=None).order_by("pk"):
        if not track.vocabulary_id or not (count := counts.get(track.vocabulary_id)):
            continue
        if track.capability == "cases":
            yield Task(str(track), track.queue_url, _("New words"), count)
        else:
            url = reverse("terms:vocabulary", args=[track.vocabulary_id], query={"status": Label.Status.PROPOSED})
            yield Task(str(track), url, _("Proposed terms"), count)


def for_administrator() -> Iterator[Task]:
    health = reverse("home:health")
    if set(QUEUES) - served_queues():
        yield Task(_("Some queues have no worker, so their jobs will wait."), health, tone="error")
    if shutil.disk_usage(settings.DATA_DIR).free < LOW_DISK_BYTES:
        yield Task(_("The disk is nearly full."), health, tone="error")
    if not (backup := last_backup()):
        yield Task(_("No backup has been made."), health, tone="warning")
    elif timezone.now() - backup > BACKUP_IS_OLD:
        yield Task(_("The last backup is more than a week old."), health, tone="warning")
    if count := _recent_failures().count():
        yield Task(
            _("Jobs that failed in the past week"), reverse("jobs:list") + "?failed", count=count, tone="warning"
        )
    if count := people().filter(is_active=True, roles=[]).count():
        yield Task(_("Accounts without a role"), reverse("accounts:users"), count=count)
    newest = ModelVersion.objects.filter(pk__in=tracks_in_use().annotate(last=Max("versions")).values("last"))
    for version in newest.filter(releases=None).select_related("track__vocabulary").defer("summary").order_by("pk"):
        url = reverse("training:version", args=[version.pk])
        yield Task(f"{version.track} {version}", url, _("Compare it, and decide whether it goes live"))


def _recent_failures() -> QuerySet[Job]:
    failed = Job.objects.filter(status=Status.FAILED, finished__gte=timezone.now() - FAILURE_IS_RECENT)
    return failed.exclude(Exists(Job.objects.filter(key=OuterRef("key"), pk__gt=OuterRef("pk"))))


def recent_uploads(user: User) -> Sequence[tuple[Holding, object]]:
    """The newest files that she may open, each with the title of its capability."""
    kinds: dict[str, QuerySet[Any]] = {
        "terms": Upload.visible_to(user).defer("preview"),
        "simplify": Passages.visible_to(user).filter(is_sheet=True),
    }
    if is_enabled():
        kinds["staging"] = StagingSource.visible_to(user).exclude(file="").defer("preview")
    found = [
        (upload, CAPABILITIES[name].title)
        for name, uploads in kinds.items()
        for upload in uploads.order_by("-pk")[:RECENT_UPLOADS]
    ]
    return sorted(found, key=lambda row: row[0].created, reverse=True)[:RECENT_UPLOADS]
