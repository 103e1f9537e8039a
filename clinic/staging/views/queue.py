"""Reviewing one record at a time. Every step saves and returns the next record in one request."""

from collections.abc import Sequence

from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from clinic.accounts.access import Request, requires
from clinic.accounts.roles import Permission
from clinic.errors import Conflict, translate
from clinic.review import queues
from clinic.review.actions import claims
from clinic.review.forms import UndoForm
from clinic.review.models import Item
from clinic.staging import actions, stages
from clinic.staging.cards import Card
from clinic.staging.forms import StepForm
from clinic.staging.models import enabled_track
from clinic.web.forms import cleaned
from clinic.web.pages import paginate, query_number, query_text

doctors = requires(Permission.REVIEW)
MAX_SKIPPED = 200


@doctors
def queue(request: Request, track_id: int) -> HttpResponse:
    """The next record, or with `?item=` one that she has chosen."""
    if track_id != enabled_track().pk:
        raise Http404
    item_id = query_number(request, "item")
    return _card(request, item=_claimed(request, item_id) if item_id else None)


@doctors
@require_POST
def step(request: Request) -> HttpResponse:
    enabled_track()
    form = cleaned(StepForm(request.POST))
    skipped = form["skipped"][-MAX_SKIPPED:]
    if form["action"] == "skip":
        return _card(request, skipped=[*skipped, form["item"]])
    choice = {name: form[name] for name in ("t", "n", "m", "group")} if form["action"] == "save" else None
    try:
        item = actions.open_item(form["item"])
        actions.confirm(actor=request.user, item=item, seen=form["seen"], shown=form["shown"], choice=choice)
    except Conflict as conflict:
        return _card(request, skipped=skipped, notice=translate(conflict), status=409)
    return _card(request, skipped=skipped)


@doctors
@require_POST
def undo(request: Request) -> HttpResponse:
    item_id = actions.undo(actor=request.user, **cleaned(UndoForm(request.POST)))
    return _card(request, item=_claimed(request, item_id), notice=_("Undone. Here is that record again."))


@doctors
def coverage(request: Request) -> HttpResponse:
    return render(request, "coverage.html", {"coverage": queues.coverage(enabled_track())})


@doctors
def confirmed(request: Request) -> HttpResponse:
    track, query = enabled_track(), query_text(request)
    items = actions.view_confirmed(actor=request.user, query=query)
    page = paginate(request, items.select_related("decision__answer", "decision__user", "decision__shown"))
    return render(request, "staging/confirmed.html", {"track": track, "page": page, "query": query})


def _claimed(request: Request, item_id: int) -> Item:
    item = actions.open_item(item_id)
    claims.claim(actor=request.user, item=item)
    return item


def _card(
    request: Request, *, item: Item | None = None, skipped: Sequence[int] = (), notice: str = "", status: int = 200
) -> HttpResponse:
    track = enabled_track()
    if not item and (ids := claims.claim_next(actor=request.user, track=track, skip=skipped)):
        item = actions.open_item(ids[0])
    if item:
        actions.view_item(actor=request.user, item=item)
    last = queues.last_batch(request.user, track)
    context = {
        "track": track,
        "card": Card(item) if item else None,
        "remaining": None if item else queues.remaining(request.user, track),
        "last": last if last and last.item.occurrences else None,
        "skipped": skipped,
        "notice": notice,
        "regrouping": stages.regrouping,
    }
    return render(request, "staging/card.html" if request.htmx else "staging/queue.html", context, status=status)
