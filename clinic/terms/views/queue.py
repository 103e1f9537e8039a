"""Reviewing one term at a time. Every step saves and returns the next term in one request."""

from collections.abc import Sequence

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from clinic.accounts.access import Request, requires
from clinic.accounts.roles import Permission
from clinic.errors import Conflict, translate
from clinic.review import queues
from clinic.review.actions import claims, decisions
from clinic.review.forms import UndoForm
from clinic.review.models import Label, Track
from clinic.review.models.vocabularies import search_labels
from clinic.terms import steps
from clinic.terms.forms import StepForm
from clinic.web.forms import cleaned
from clinic.web.pages import query_number, query_text

doctors = requires(Permission.REVIEW)
TRACKS = Track.objects.filter(capability="terms").select_related("vocabulary")
SEARCH_RESULTS = 8


@doctors
def queue(request: Request, track_id: int) -> HttpResponse:
    """The next term, or with `?item=` one that she wants to decide again."""
    track = get_object_or_404(TRACKS, pk=track_id)
    if item_id := query_number(request, "item"):
        claims.claim(actor=request.user, item=get_object_or_404(track.items, pk=item_id))
    return _card(request, track, item_id=item_id)


@doctors
@require_POST
def step(request: Request, track_id: int) -> HttpResponse:
    track, form = get_object_or_404(TRACKS, pk=track_id), cleaned(StepForm(request.POST))
    skipped = steps.skipped_after(form)
    try:
        steps.take_step(actor=request.user, track=track, step=form)
    except Conflict as conflict:
        return _card(request, track, skipped=skipped, notice=translate(conflict), status=409)
    return _card(request, track, skipped=skipped)


@doctors
@require_POST
def undo(request: Request, track_id: int) -> HttpResponse:
    track = get_object_or_404(TRACKS, pk=track_id)
    item_ids = decisions.undo(actor=request.user, track=track, **cleaned(UndoForm(request.POST)))
    if not request.htmx:
        return redirect("terms:approve", track.pk)
    notice = _("Undone: %(count)s") % {"count": len(item_ids)}
    claims.claim(actor=request.user, item=track.items.get(pk=item_ids[0]))
    return _card(request, track, item_id=item_ids[0], notice=notice)


@doctors
def search(request: Request, track_id: int) -> HttpResponse:
    track, query = get_object_or_404(TRACKS, pk=track_id), query_text(request)
    labels = Label.objects.filter(vocabulary=track.vocabulary_id).exclude(status=Label.Status.RETIRED)
    found = search_labels(labels, query)[:SEARCH_RESULTS] if query else []
    return render(request, "terms/search.html", {"labels": found, "query": query})


@doctors
def coverage(request: Request, track_id: int) -> HttpResponse:
    """Fetched apart from the term, so that counting never delays a step."""
    return render(request, "coverage.html", {"coverage": queues.coverage(get_object_or_404(TRACKS, pk=track_id))})


def _card(
    request: Request,
    track: Track,
    *,
    item_id: int | None = None,
    skipped: Sequence[int] = (),
    notice: str = "",
    status: int = 200,
) -> HttpResponse:
    card = steps.next_card(actor=request.user, track=track, skipped=skipped, item_id=item_id)
    context = {
        "track": track,
        "card": card,
        "remaining": None if card else queues.remaining(request.user, track),
        "last": queues.last_batch(request.user, track),
        "skipped": skipped,
        "notice": notice,
    }
    return render(request, "terms/card.html" if request.htmx else "terms/queue.html", context, status=status)
