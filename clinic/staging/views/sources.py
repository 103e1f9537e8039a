"""Pasting a record or uploading a sheet, and what its owner then sees."""

from pathlib import PurePath
from typing import Any

from django.conf import settings
from django.db.models import Count
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import get_language
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from clinic.accounts.access import Request, requires
from clinic.jobs.models import Job, Status, latest_job
from clinic.records import holdings
from clinic.records.erasure.views import announce
from clinic.records.previews import picked
from clinic.review.models import State
from clinic.review.queues import Coverage
from clinic.staging import actions
from clinic.staging.cards import Card
from clinic.staging.forms import CLEARED, LayoutForm, PasteForm, SheetForm
from clinic.staging.layouts import guess_layout
from clinic.staging.models import Entry, Source, enabled_track
from clinic.web.forms import bind, form_page, refusals_on
from clinic.web.pages import paginate, query_number, query_text

submitters = requires(*actions.MAY_SUBMIT)
PREVIEW_CELLS = 3


def _visible(request: Request, source_id: int, **filters: Any) -> Source:
    enabled_track()
    return get_object_or_404(Source.visible_to(request.user), pk=source_id, **filters)


@submitters
def paste(request: Request) -> HttpResponse:
    track, form = enabled_track(), bind(PasteForm, request)
    if form.is_valid():
        identifier, cleared = form.cleaned_data["identifier"], form.cleaned_data["cleared"]
        source = actions.paste(actor=request.user, line=form.line(), identifier=identifier, cleared=cleared)
        return redirect("staging:source", source.pk)
    pasted = Entry.objects.filter(source__in=Source.visible_to(request.user), source__file="").order_by("-pk")
    rows = pasted.select_related("source", "item__decision__answer").defer("item__text")
    return form_page(request, form, "staging/paste.html", track=track, page=paginate(request, rows, size=12))


@submitters
def sheets(request: Request) -> HttpResponse:
    track, form = enabled_track(), bind(SheetForm, request)
    if form.is_valid():
        with refusals_on(form):
            return redirect("staging:source", actions.upload_sheet(actor=request.user, **form.cleaned_data).pk)
    page = paginate(request, Source.visible_to(request.user).exclude(file="").defer("preview").order_by("-pk"))
    return form_page(request, form, "staging/sheets.html", track=track, page=page)


@submitters
def sample(request: Request) -> FileResponse:
    enabled_track()
    return FileResponse((settings.PACKAGE_DIR / "starter" / "staging-sample.csv").open("rb"), as_attachment=True)


@submitters
def source(request: Request, source_id: int) -> HttpResponse:
    """Whichever step it has reached: being read, choosing columns, being imported, or results."""
    source = _visible(request, source_id)
    if source.ready:
        return _results(request, source) if source.file else record(request, source.pk, 1)
    job = latest_job("staging_import", source.pk) or latest_job("staging_inspect", source.pk)
    if job and job.status == Status.DONE and job.kind == "staging_inspect":
        return redirect("staging:columns", source.pk)
    return render(request, "staging/waiting.html", {"track": enabled_track(), "source": source, "job": job})


@submitters
def columns(request: Request, source_id: int) -> HttpResponse:
    """The query string picks the sheet and header row."""
    source = _visible(request, source_id)
    if source.ready or not source.preview:
        return redirect("staging:source", source.pk)
    sheets = dict(source.preview)
    guess = guess_layout(sheets, *picked(request, sheets))
    form = bind(LayoutForm, request, guess=guess)
    if form.is_valid():
        with refusals_on(form):
            actions.start_import(actor=request.user, source=source, layout=form.layout())
            return redirect("staging:source", source.pk)
    holdings.read(request.user, source)
    body = sheets[guess.sheet][guess.header_row :]
    rows = [
        (field, [row[index] for row in body if row[index].strip()][:PREVIEW_CELLS])
        for index, field in enumerate(form.columns)
    ]
    context = {"track": enabled_track(), "source": source, "sheets": sheets, "layout": guess, "rows": rows}
    return form_page(request, form, "staging/columns.html", **context)


def _results(request: Request, source: Source) -> HttpResponse:
    track = enabled_track()
    by_state = source.entries.exclude(item=None).values_list("item__state")
    coverage = Coverage(by_state.annotate(Count("item", distinct=True), Count("pk")))
    query = query_text(request)
    entries = actions.view_entries(actor=request.user, source=source, query=query)
    exports = Job.objects.filter(pk=query_number(request, "export") or 0, key=f"staging_export:{source.pk}")
    context = {
        "track": track,
        "source": source,
        "coverage": coverage,
        "without_text": source.record_count - coverage.total,
        "suggesting": latest_job("suggest", track.pk) if coverage.items[State.WAITING] else None,
        "exporting": exports.first(),
        "page": paginate(
            request, entries.select_related("item__suggestion", "item__decision__answer").defer("item__text")
        ),
        "query": query,
        "cleared_label": CLEARED,
    }
    return render(request, "staging/results.html", context)


@submitters
def record(request: Request, source_id: int, row: int) -> HttpResponse:
    source, track = _visible(request, source_id, ready=True), enabled_track()
    entry = get_object_or_404(source.entries, row=row)
    if not entry.item_id:
        raise Http404
    # The job is read first: if it ends in between, the page polls once more instead of showing no answer.
    job = latest_job("suggest", track.pk) if source.file else latest_job("staging_paste", source.pk)
    card = Card(actions.view_entry(actor=request.user, entry=entry))
    context = {"track": track, "source": source, "entry": entry, "card": card, "job": job, "cleared_label": CLEARED}
    return render(request, "staging/record.html", context)


@submitters
def export(request: Request, source_id: int) -> HttpResponse | FileResponse:
    """A POST has the file made afresh, and a GET fetches it."""
    source = _visible(request, source_id)
    if request.method == "POST":
        job = actions.request_export(
            actor=request.user, source=source, language=get_language() or settings.LANGUAGE_CODE
        )
        return redirect(reverse("staging:source", args=[source.pk], query={"export": job.pk}))
    if not (path := actions.download_export(actor=request.user, source=source)):
        raise Http404
    name = f"{PurePath(source.name).stem}_{_('Staging')}.xlsx"
    return FileResponse(path.open("rb"), as_attachment=True, filename=name)


@submitters
@require_POST
def set_cleared(request: Request, source_id: int) -> HttpResponse:
    actions.set_cleared(actor=request.user, source=_visible(request, source_id), cleared="cleared" in request.POST)
    return redirect("staging:source", source_id)


@submitters
@require_POST
def delete(request: Request, source_id: int) -> HttpResponse:
    source = _visible(request, source_id)
    announce(request, actions.delete_source(actor=request.user, source=source))
    return redirect("staging:sheets" if source.file else "staging:paste")
