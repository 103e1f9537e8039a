from pathlib import PurePath
from typing import Any

from django.conf import settings
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import get_language
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from clinic.accounts.access import Request, requires
from clinic.accounts.roles import Permission
from clinic.jobs.models import Job, Status, latest_job
from clinic.records import actions, holdings
from clinic.records.erasure.views import announce
from clinic.records.exporting import EXPORTS
from clinic.records.forms import LayoutForm, ShareForm, UploadForm
from clinic.records.layouts import Layout, guess_layout
from clinic.records.marking import marked, marked_cells
from clinic.records.models import Upload
from clinic.records.previews import picked
from clinic.records.search import next_stretch
from clinic.records.summary import coverage_by_track, top_terms
from clinic.review.models import State
from clinic.web.forms import bind, form_page, refusals_on
from clinic.web.pages import paginate, query_number, query_text
from ml.tables import MAX_ROWS

PREVIEW_CELLS = 3


def _visible(request: Request, upload_id: int, **filters: Any) -> Upload:
    return get_object_or_404(Upload.visible_to(request.user), pk=upload_id, **filters)


@requires(Permission.UPLOAD)
def uploads(request: Request) -> HttpResponse:
    form = bind(UploadForm, request)
    if form.is_valid():
        with refusals_on(form):
            upload = actions.upload_file(actor=request.user, **form.cleaned_data)
            return redirect("records:upload", upload.pk)
    page = paginate(request, Upload.visible_to(request.user).defer("preview").order_by("-pk"))
    return form_page(request, form, "records/uploads.html", page=page)


@requires(Permission.UPLOAD)
def sample(request: Request) -> FileResponse:
    return FileResponse((settings.PACKAGE_DIR / "starter" / "sample.xlsx").open("rb"), as_attachment=True)


@requires(Permission.UPLOAD)
def upload(request: Request, upload_id: int) -> HttpResponse:
    """Whichever step the upload has reached: being read, choosing columns, being imported, or results."""
    upload = _visible(request, upload_id)
    if upload.ready:
        return _results(request, upload)
    job = latest_job("import", upload.pk) or latest_job("inspect", upload.pk)
    if job and job.status == Status.DONE and job.kind == "inspect":
        return redirect("records:columns", upload.pk)
    return render(request, "records/waiting.html", {"upload": upload, "job": job})


@requires(Permission.UPLOAD)
def columns(request: Request, upload_id: int) -> HttpResponse:
    """The query string picks the sheet and header row. A POST previews the split, or with `start` imports."""
    upload = _visible(request, upload_id, preview__isnull=False)
    if upload.ready:
        return redirect("records:upload", upload.pk)
    sheets = dict(upload.preview or [])
    guess = guess_layout(sheets, *picked(request, sheets))
    rows = sheets[guess.sheet]
    form = bind(LayoutForm, request, guess=guess, rows=rows)
    layout = form.layout()
    if "start" in request.POST and form.is_valid():
        with refusals_on(form):
            actions.start_import(actor=request.user, upload=upload, layout=layout)
            return redirect("records:upload", upload.pk)
    if request.method == "GET":
        holdings.read(request.user, upload)
    previews = _column_previews(form, layout, rows[layout.header_row :])
    return form_page(request, form, "records/columns.html", upload=upload, sheets=sheets, layout=layout, rows=previews)


def _column_previews(form: LayoutForm, layout: Layout, rows: list[list[str]]) -> list[dict[str, Any]]:
    chosen = {column.index: column for column in layout.columns}
    previews = []
    for index, title in enumerate(form.titles):
        column = chosen.get(index)
        split = layout.splitter(column) if column else lambda cell, masked: []
        cells = [row[index] for row in rows if row[index].strip()][: PREVIEW_CELLS if column else 1]
        previews.append(
            {
                "title": title,
                "column": column,
                "holds": form[f"holds_{index}"],
                "splitting": form[f"splitting_{index}"],
                "cells": [marked(cell, [(s.start, s.end, s) for _, s in split(cell, cell)]) for cell in cells],
            }
        )
    return previews


def _results(request: Request, upload: Upload) -> HttpResponse:
    coverages, top = coverage_by_track(upload), top_terms(upload)
    panels = [{"track": track, "coverage": coverage, "top": top[track.pk]} for track, coverage in coverages.items()]
    unanswered = [track.pk for track, coverage in coverages.items() if coverage.items[State.WAITING]]
    exporting = Job.objects.filter(pk=query_number(request, "export") or 0, key__startswith=f"export:{upload.pk}:")
    context = {
        "upload": upload,
        "panels": panels,
        "converting": latest_job("suggest", unanswered[0]) if unanswered else None,
        "exports": EXPORTS,
        "exporting": exporting.first(),
    }
    return render(request, "records/results.html", context)


@requires(Permission.UPLOAD)
def records(request: Request, upload_id: int) -> HttpResponse:
    upload = _visible(request, upload_id, ready=True)
    query = query_text(request)
    found = actions.view_records(actor=request.user, upload=upload, query=query)
    stretch = next_stretch(upload, found, min(query_number(request, "after") or 0, MAX_ROWS))
    context = {
        "upload": upload,
        "stretch": stretch,
        "rows": marked_cells(stretch.records),
        "query": query,
        "any_found": int(bool(stretch.records or query_number(request, "found"))),
    }
    return render(request, "records/records.html", context)


@requires(Permission.UPLOAD)
def export(request: Request, upload_id: int, table: str) -> HttpResponse | FileResponse:
    """A POST has the file made afresh, and a GET fetches it."""
    upload = _visible(request, upload_id)
    if table not in EXPORTS:
        raise Http404
    if request.method == "POST":
        job = actions.request_export(actor=request.user, upload=upload, table=table, language=get_language() or "")
        return redirect(reverse("records:upload", args=[upload.pk], query={"export": job.pk}))
    if not (path := actions.download_export(actor=request.user, upload=upload, table=table)):
        raise Http404
    name = f"{PurePath(upload.name).stem}_{EXPORTS[table]}{path.suffix}"
    return FileResponse(path.open("rb"), as_attachment=True, filename=name)


@requires(Permission.UPLOAD)
@require_POST
def set_cleared(request: Request, upload_id: int) -> HttpResponse:
    actions.set_cleared(actor=request.user, upload=_visible(request, upload_id), cleared="cleared" in request.POST)
    return redirect("records:upload", upload_id)


@requires(Permission.UPLOAD)
@require_POST
def delete(request: Request, upload_id: int) -> HttpResponse:
    upload, keep = _visible(request, upload_id), "keep_decisions" in request.POST
    announce(request, actions.delete_upload(actor=request.user, upload=upload, keep_decisions=keep))
    return redirect("records:uploads")


@requires(Permission.UPLOAD, Permission.REVIEW)
def share(request: Request, kind: str, holding_id: int) -> HttpResponse:
    holding = holdings.owned(request.user, kind, holding_id)
    form = bind(ShareForm, request, holding=holding)
    if form.is_valid():
        with refusals_on(form):
            holdings.share(actor=request.user, holding=holding, users=form.cleaned_data["users"])
            return redirect(holding)
    intro = _("They can read and download it as you can, with patients' names and numbers. Only you can change it.")
    return form_page(request, form, title=f"{_('Share')} · {holding}", intro=intro)
