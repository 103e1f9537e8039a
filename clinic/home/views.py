import shutil

from django.conf import settings
from django.db import connection
from django.db.models import Count, Min
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from clinic.accounts.access import Request, requires
from clinic.accounts.models import people
from clinic.accounts.roles import Permission, Role
from clinic.cases.models import Corpus
from clinic.home import waiting
from clinic.home.backups import last_backup
from clinic.jobs.kinds import QUEUES
from clinic.jobs.models import Job, Status, Worker, served_queues
from clinic.scoring.models import Study

SHOWN = 4
QUEUE_TITLES = {"cpu": _("Import and export"), "predict": _("Suggestions"), "train": _("Training")}


@requires(Permission.SIGNED_IN)
def home(request: Request) -> HttpResponse:
    """What is waiting for each of the user's roles."""
    user, may = request.user, request.user.permissions
    context: dict[str, object] = {"uploads": waiting.recent_uploads(user)}
    if Permission.REVIEW in may:
        context["to_review"] = list(waiting.for_doctor(user))
    if Permission.ADMINISTER in may:
        context["to_administer"] = list(waiting.for_administrator())
    if Permission.RUN_STUDIES in may:
        unfinished = Study.objects.filter(owner=user).exclude(status=Study.Status.CLOSED)
        context["studies"] = unfinished.order_by("-pk")[:SHOWN]
        context["corpora"] = Corpus.visible_to(user).select_related("track__vocabulary").order_by("-pk")[:SHOWN]
    if not user.roles:
        context["administrators"] = [each for each in people().filter(is_active=True) if Role.ADMIN in each.roles]
    return render(request, "home/home.html", context)


@requires(Permission.ADMINISTER)
def health(request: Request) -> HttpResponse:
    served, disk = served_queues(), shutil.disk_usage(settings.DATA_DIR)
    context = {
        "workers": Worker.objects.order_by("name"),
        "queues": [
            {
                "name": queue,
                "title": QUEUE_TITLES[queue],
                "served": queue in served,
                "running": Job.objects.filter(queue=queue, status=Status.RUNNING).count(),
                **Job.objects.filter(queue=queue, status=Status.QUEUED).aggregate(
                    waiting=Count("pk"), oldest=Min("created")
                ),
            }
            for queue in QUEUES
        ],
        "disk": disk,
        "disk_is_low": disk.free < waiting.LOW_DISK_BYTES,
        "last_backup": last_backup(),
        "database": connection.display_name,
        "releases": [(track, track.live()) for track in waiting.tracks_in_use()],
    }
    return render(request, "home/health.html", context)
