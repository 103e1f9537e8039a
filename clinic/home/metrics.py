"""The installation's state as Prometheus gauges, read from the database at each scrape."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.conf import settings
from django.db import DatabaseError, InterfaceError
from django.db.models import Count, Min
from django.utils import timezone
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from clinic.home.backups import last_backup
from clinic.home.monitoring import THIS_PROCESS
from clinic.jobs.kinds import QUEUES
from clinic.jobs.models import ACTIVE, Job, Status, live_workers
from clinic.review.models import Item, Track


def exposition() -> bytes:
    requests = MultiProcessCollector(CollectorRegistry()) if "PROMETHEUS_MULTIPROC_DIR" in os.environ else THIS_PROCESS
    return generate_latest(requests) + generate_latest(State())


class State(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        disk = shutil.disk_usage(settings.DATA_DIR)
        yield _single("disk_free_bytes", "Free space on the data folder's disk", disk.free)
        yield _single("disk_size_bytes", "Size of the data folder's disk", disk.total)
        try:
            stored = [*_workers(), *_jobs(), _backlog(), _backup()]
        except DatabaseError, InterfaceError:
            stored = []
        yield _single("database_up", "Whether the database answered", bool(stored))
        yield from stored


def _workers() -> Iterator[GaugeMetricFamily]:
    served = list(live_workers().values_list("queues", flat=True))
    counts = ((queue, sum(queue in queues for queues in served)) for queue in QUEUES)
    yield _labelled("workers", "Live workers", ["queue"], counts)
    yield _single("schedulers", "Live schedulers", served.count([]))


def _jobs() -> Iterator[GaugeMetricFamily]:
    active = Job.objects.filter(status__in=ACTIVE).values_list("queue", "status").annotate(Count("pk"), Min("created"))
    now = timezone.now()
    found = {(queue, status): (count, (now - oldest).total_seconds()) for queue, status, count, oldest in active}
    counts = ((queue, status, found.get((queue, status), (0, 0))[0]) for queue in QUEUES for status in ACTIVE)
    yield _labelled("queue_jobs", "Queued and running jobs", ["queue", "status"], counts)
    waits = ((queue, found.get((queue, Status.QUEUED), (0, 0))[1]) for queue in QUEUES)
    yield _labelled("queue_wait_seconds", "Age of the oldest queued job", ["queue"], waits)
    every = Job.objects.values_list("kind", "status").annotate(Count("pk"))
    yield _labelled("jobs", "Jobs on record", ["kind", "status"], every)


def _backlog() -> GaugeMetricFamily:
    """By a track's id, since people choose its name."""
    waiting = dict(Item.objects.filter(queued=True).values_list("track").annotate(Count("pk")))
    rows = ((capability, pk, waiting.get(pk, 0)) for pk, capability in Track.objects.values_list("pk", "capability"))
    return _labelled("review_backlog", "Items waiting for review", ["capability", "track"], rows)


def _backup() -> GaugeMetricFamily:
    made = last_backup()
    return _single(
        "last_backup_timestamp_seconds", "End of the last backup; 0 if none", made.timestamp() if made else 0
    )


def _single(name: str, meaning: str, value: float) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"xinglin_{name}", meaning, value)


def _labelled(name: str, meaning: str, labels: Sequence[str], rows: Iterable[Sequence[Any]]) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"xinglin_{name}", meaning, labels=labels)
    for *values, number in rows:
        gauge.add_metric([str(value) for value in values], number)
    return gauge
