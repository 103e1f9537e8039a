import tempfile

from django.contrib import messages
from django.db.models import Count
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from clinic.accounts.access import Request
from clinic.accounts.models import User
from clinic.jobs.models import latest_job
from clinic.review.models import Decision, Item, ModelVersion
from clinic.training import actions
from clinic.training.forms import PromotionForm
from clinic.training.models import Comparison, TrainingRun
from clinic.training.views.tracks import admins, loss_chart
from clinic.web.forms import bind, form_page, refusals_on
from ml.contract import Json
from ml.identifiers import mask

SHOWN_CHARACTERS = 80


@admins
def version(request: Request, version_id: int) -> HttpResponse:
    """The page of a version, and the place to promote it."""
    version = get_object_or_404(ModelVersion, pk=version_id)
    form = bind(PromotionForm, request)
    if form.is_valid():
        with refusals_on(form):
            actions.promote(actor=request.user, version=version, **form.cleaned_data)
            messages.success(request, _("%(version)s is live.") % {"version": version})
            return redirect("training:track", version.track_id)
    live = version.track.live()
    comparison = actions.current_comparison(version, live) or version.comparisons.last()
    run = TrainingRun.objects.filter(version=version).first()
    sources = version.decisions.values_list("kind").annotate(Count("pk"))
    names = version.track.traits.metric_names
    compared = comparison.metrics if comparison else []
    context = {
        "metrics": [(names.get(key, key), value) for key, value in version.summary.get("metrics", {}).items()],
        "compared_metrics": [(names.get(key, key), *values) for key, *values in compared],
        "version": version,
        "live": live,
        "comparison": comparison,
        "needs_reason": comparison and actions.is_worse(comparison),
        "comparing": latest_job("compare", version.pk),
        "changes": changes_of(comparison) if comparison else [],
        "sources": [(Decision.Kind(kind).label, count) for kind, count in sources],
        "withdrawn": version.decisions.exclude(undo=None).count(),
        "run": run,
        "loss_chart": run and run.losses and loss_chart(run),
    }
    return form_page(request, form, "training/version.html", **context)


@admins
@require_POST
def compare(request: Request, version_id: int) -> HttpResponse:
    actions.request_comparison(actor=request.user, candidate=get_object_or_404(ModelVersion, pk=version_id))
    return redirect("training:version", version_id)


@admins
def download(request: Request, version_id: int) -> FileResponse:
    return archive_of(request.user, get_object_or_404(ModelVersion, pk=version_id))


def archive_of(actor: User, version: ModelVersion) -> FileResponse:
    archive = tempfile.TemporaryFile(dir=version.path.parent)  # noqa: SIM115 (the response closes it)
    actions.pack_model(actor=actor, version=version, archive=archive)
    archive.seek(0)
    return FileResponse(archive, as_attachment=True, filename=f"{version.track}-v{version.number}.zip")


def changes_of(comparison: Comparison) -> list[Json]:
    ids = [change["item"] for change in comparison.changes]
    texts = dict(Item.objects.filter(pk__in=ids).values_list("pk", "text"))
    return [
        {**change, "text": mask(texts.get(change["item"], "")[: 2 * SHOWN_CHARACTERS])[:SHOWN_CHARACTERS]}
        for change in comparison.changes
    ]
