import shutil

from django.conf import settings
from django.db import connection
from django.db.models import Count, Max, Min
from django.http import HttpResponse
from django.shortcuts import render

from clinic.accounts.access import Request, requires
from clinic.accounts.roles import Permission
from clinic.home.backups import last_backup
from clinic.jobs.kinds import QUEUES
from clinic.jobs.models import Job, Status, Worker, served_queues
from clinic.review import queues
from clinic.review.models import ModelVersion, Track

LOW_DISK_BYTES = 2 * 2**30


@requires(Permission.SIGNED_IN)
def home(request: Request) -> HttpResponse:
    """What is waiting for each of the user's roles."""
    user = request.user
    context: dict[str, object] = {}
    if Permission.REVIEW in user.permissions:
        tracks = Track.objects.select_related("vocabulary").order_by("-capability", "pk")
        covered = [(track, queues.coverage(track)) for track in tracks]
        context["queues"] = [
            (track, queues.open_to(user, track).count(), coverage) for track, coverage in covered if coverage.total
        ]
    if Permission.UPLOAD in user.permissions:
        context["uploads"] = user.uploads.defer("preview").order_by("-pk")[:5]
    if Permission.ADMINISTER in user.permissions:
        newest = ModelVersion.objects.filter(pk__in=Track.objects.annotate(last=Max("versions")).values("last"))
        context["candidates"] = newest.filter(releases=None).select_related("track__vocabulary").defer("summary")
        context["unserved"] = set(QUEUES) - served_queues()
    return render(request, "home/home.html", context)


@requires(Permission.ADMINISTER)
def health(request: Request) -> HttpResponse:
    served, disk = served_queues(), shutil.disk_usage(settings.DATA_DIR)
    context = {
        "workers": Worker.objects.order_by("name"),
        "queues": [
            {
                "name": queue,
                "served": queue in served,
                "running": Job.objects.filter(queue=queue, status=Status.RUNNING).count(),
                **Job.objects.filter(queue=queue, status=Status.QUEUED).aggregate(
                    waiting=Count("pk"), oldest=Min("created")
                ),
            }
            for queue in QUEUES
        ],
        "disk": disk,
        "disk_is_low": disk.free < LOW_DISK_BYTES,
        "last_backup": last_backup(),
        "database": connection.display_name,
        "releases": [(track, track.live()) for track in Track.objects.select_related("vocabulary").order_by("pk")],
    }
    return render(request, "home/health.html", context)
