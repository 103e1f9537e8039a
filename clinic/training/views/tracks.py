from datetime import date
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from clinic.accounts.access import Request, requires
from clinic.accounts.roles import Permission
from clinic.errors import translate
from clinic.jobs.models import Job, Status
from clinic.review import datasets
from clinic.review.models import Release, Track
from clinic.training import actions, quality
from clinic.training.forms import ArchiveForm, EndpointForm, SettingsForm, ThresholdForm
from clinic.training.models import Endpoint, TrainingRun
from clinic.web.charts import Chart
from clinic.web.forms import bind, cleaned, form_page, refusals_on
from ml.capabilities import METHODS
from ml.folders import MAX_ARCHIVE_BYTES
from ml.messages import InputError

admins = requires(Permission.ADMINISTER)
as_percent = "{:.0%}".format


@admins
def tracks(request: Request) -> HttpResponse:
    rows = [_standing(track) for track in Track.objects.select_related("vocabulary").order_by("-capability", "pk")]
    return render(request, "training/tracks.html", {"rows": rows})


@admins
def track(request: Request, track_id: int) -> HttpResponse:
    track = get_object_or_404(Track, pk=track_id)
    run = track.runs.select_related("job").last()
    importing = Job.objects.filter(key__startswith=f"import_model:{track.pk}:").last()
    # After the jobs, so that a version saved meanwhile is not missed.
    standing = _standing(track)
    context = {
        "methods": METHODS[track.capability].items(),
        "method": actions.default_method(track),
        "run": run if run and not run.version else None,
        "importing": importing if importing and importing.status != Status.DONE else None,
        "versions": track.versions.select_related("created_by").defer("summary").order_by("-number"),
        "releases": track.releases.select_related("version", "created_by").order_by("-pk")[:10],
        "not_cleared": datasets.confirmed(track).filter(item__cleared=False).count(),
        "held_out": datasets.held_out(track).count(),
        "corrections_chart": _corrections_chart(track),
        "kappas": quality.double_review_kappas(track),
    }
    return render(request, "training/track.html", standing | context | _flagging(standing["live"]))


@admins
def losses(request: Request, run_id: int) -> HttpResponse:
    run = get_object_or_404(TrainingRun, pk=run_id)
    return render(request, "training/losses.html", {"run": run, "chart": loss_chart(run)})


@admins
@require_POST
def retrain(request: Request, track_id: int) -> HttpResponse:
    track = get_object_or_404(Track, pk=track_id)
    try:
        actions.retrain(actor=request.user, track=track, method=request.POST.get("method", ""))
    except InputError as error:
        messages.warning(request, translate(error))
    return redirect("training:track", track.pk)


@admins
@require_POST
def roll_back(request: Request, release_id: int) -> HttpResponse:
    release = actions.roll_back(actor=request.user, release=get_object_or_404(Release, pk=release_id))
    messages.success(request, _("%(version)s is live.") % {"version": release.version})
    return redirect("training:track", release.track_id)


@admins
@require_POST
def set_threshold(request: Request, release_id: int) -> HttpResponse:
    release = get_object_or_404(Release, pk=release_id)
    actions.set_threshold(actor=request.user, release=release, **cleaned(ThresholdForm(request.POST)))
    return redirect("training:track", release.track_id)


@admins
def configure(request: Request, track_id: int) -> HttpResponse:
    track = get_object_or_404(Track, pk=track_id)
    form = bind(SettingsForm, request, initial=vars(track))
    if track.traits.writes_text:
        # Two people never write the same text; experts judge it in studies instead.
        del form.fields["double_review"]
    if form.is_valid():
        actions.configure(actor=request.user, track=track, **{"double_review": False, **form.cleaned_data})
        return redirect("training:track", track.pk)
    return form_page(request, form, title=_("Review and retraining"), intro=track)


@admins
def import_model(request: Request, track_id: int) -> HttpResponse:
    track = get_object_or_404(Track, pk=track_id)
    form = bind(ArchiveForm, request)
    if form.is_valid():
        with refusals_on(form):
            actions.import_model(actor=request.user, track=track, **form.cleaned_data)
            return redirect("training:track", track.pk)
    intro = _("A model downloaded from another installation becomes a candidate here, and is scored on your decisions.")
    return form_page(request, form, title=_("Import a model"), intro=intro, button=_("Upload"))


vars(import_model)["max_bytes"] = MAX_ARCHIVE_BYTES


@admins
def endpoint(request: Request, track_id: int) -> HttpResponse:
    track = get_object_or_404(Track, pk=track_id)
    form = bind(EndpointForm, request, initial=Endpoint.objects.filter(track=track).values("url", "model").first())
    if form.is_valid():
        with refusals_on(form):
            actions.register_endpoint(actor=request.user, track=track, **form.cleaned_data)
            return redirect("training:track", track.pk)
    intro = _("Masked text is sent here, starting with the comparison. Masking is not anonymisation.")
    return form_page(request, form, title=_("The hospital's language model"), intro=intro)


def loss_chart(run: TrainingRun) -> Chart:
    stages: dict[str, list[tuple[float, float]]] = {}
    for done, loss, stage in run.losses:
        stages.setdefault(_(stage), []).append((done, loss))
    return Chart(_("Loss"), stages, _("Progress"), x_format=as_percent)


def _standing(track: Track) -> dict[str, Any]:
    live, learnable = track.live(), datasets.learnable(track)
    newest = track.versions.defer("summary").last()
    return {
        "track": track,
        "live": live,
        "candidate": newest if newest and not newest.releases.exists() else None,
        "new_decisions": (learnable.exclude(pk__in=live.version.decisions.all()) if live else learnable).count(),
        "corrections": live and quality.corrections(track, live.version_id),
        "unflagged_errors": live and quality.unflagged_errors(track, live.version_id),
    }


def _corrections_chart(track: Track) -> Chart:
    title = _("Suggestions that doctors corrected")
    points = [(day.toordinal(), share) for day, share in quality.corrections_by_day(track)]
    return Chart(title, {title: points}, x_format=lambda x: f"{date.fromordinal(int(x)):%m-%d}", y_format=as_percent)


def _flagging(live: Release | None) -> dict[str, Any]:
    if not live or not (curve := live.version.summary.get("curve")):
        return {}
    curve = sorted(curve, key=lambda point: point["reviewed"])
    threshold = live.version.summary["threshold"] if live.threshold is None else live.threshold
    title = _("Errors caught")
    points = [(point["reviewed"], point["caught"]) for point in curve]
    marked = next((point for point, row in zip(points, curve, strict=True) if row["threshold"] == threshold), None)
    return {
        "curve": curve,
        "curve_chart": Chart(title, {title: points}, _("Share reviewed"), as_percent, as_percent, marked),
    }
