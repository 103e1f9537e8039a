"""Pasting and uploading, and the texts that a user may open."""

from pathlib import PurePath

from django.db.models import Count, Q
from django.db.models.functions import Left
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from clinic.accounts.access import Request, requires
from clinic.accounts.roles import Permission
from clinic.jobs.models import latest_job
from clinic.records.erasure.views import announce
from clinic.review import queues
from clinic.review.models import State
from clinic.simplify.actions import passages as actions
from clinic.simplify.actions import reading
from clinic.simplify.forms import SourceForm
from clinic.simplify.models import Source, the_track
from clinic.web.downloads import workbook_download
from clinic.web.forms import bind, form_page, refusals_on
from clinic.web.pages import paginate

writers = requires(Permission.REVIEW, Permission.UPLOAD)


@writers
def sources(request: Request) -> HttpResponse:
    form = bind(SourceForm, request)
    if form.is_valid():
        text, file = form.cleaned_data.pop("text"), form.cleaned_data.pop("file")
        with refusals_on(form):
            if file:
                return redirect(
                    "simplify:source", actions.upload(actor=request.user, file=file, **form.cleaned_data).pk
                )
            return redirect("simplify:passage", actions.paste(actor=request.user, text=text, **form.cleaned_data).pk)
    track = the_track()
    counted = Source.visible_to(request.user).annotate(
        total=Count("passages"), approved=Count("passages", filter=Q(passages__item__state=State.CONFIRMED))
    )
    context = {
        "page": paginate(request, counted.order_by("-pk"), size=14),
        "track": track,
        "live": track.live(),
        "waiting": queues.open_to(request.user, track).count(),
    }
    return form_page(request, form, "simplify/sources.html", **context)


@writers
def source(request: Request, source_id: int) -> HttpResponse:
    source = get_object_or_404(Source.visible_to(request.user), pk=source_id)
    if not source.is_sheet:
        return redirect("simplify:passage", source.passages.get().pk)
    rows = reading.view_source(actor=request.user, source=source).annotate(start=Left("item__text", 120))
    page = paginate(request, rows.values("pk", "row", "reference", "start", "item__state"))
    context = {"source": source, "page": page, "job": latest_job("simplify", source.pk)}
    return render(request, "simplify/source.html", context)


@writers
@require_POST
def export(request: Request, source_id: int) -> FileResponse:
    source = get_object_or_404(Source.visible_to(request.user), pk=source_id)
    name = f"{PurePath(source.name).stem}_{_('Plain version')}.xlsx"
    return workbook_download(name, lambda out: reading.export_source(actor=request.user, source=source, out=out))


@writers
@require_POST
def delete(request: Request, source_id: int) -> HttpResponse:
    source = get_object_or_404(Source.visible_to(request.user), pk=source_id)
    announce(request, actions.delete_source(actor=request.user, source=source))
    return redirect("simplify:sources")
