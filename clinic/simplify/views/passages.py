"""Checking one passage beside its original, approving it, and printing it."""

from contextlib import suppress

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from clinic.accounts.access import Request, requires
from clinic.accounts.roles import Permission
from clinic.errors import Conflict, translate
from clinic.jobs.models import latest_job
from clinic.review import queues
from clinic.review.actions import claims, decisions
from clinic.review.forms import UndoForm
from clinic.review.models import State, Track
from clinic.simplify import drafts, handouts
from clinic.simplify.actions import passages as actions
from clinic.simplify.actions import reading
from clinic.simplify.forms import ApprovalForm, CheckForm, LevelForm
from clinic.simplify.models import Passage
from clinic.simplify.views.sources import writers
from clinic.web.forms import cleaned
from clinic.web.pages import query_number
from ml.identifiers import mask
from ml.messages import gettext_noop

doctors = requires(Permission.REVIEW)


@doctors
def queue(request: Request, track_id: int) -> HttpResponse:
    """The next passage, or with `?after=` the next beyond one that she is passing over."""
    track = get_object_or_404(Track, capability="simplify", pk=track_id)
    later = Q(pk__gt=query_number(request, "after") or 0)
    for only in (later, None):
        if item_ids := claims.claim_next(actor=request.user, track=track, only=only):
            return redirect("simplify:passage", get_object_or_404(Passage, item=item_ids[0]).pk)
    left = queues.remaining(request.user, track)
    unfinished = left.held_by_colleagues or left.needs_colleagues or left.unanswered
    finished = _("Everything here has been reviewed.")
    messages.info(request, _("Nothing for you just now, but the work is not finished.") if unfinished else finished)
    return redirect("simplify:sources")


@writers
def passage(request: Request, passage_id: int) -> HttpResponse:
    passage = _visible(request, passage_id)
    reading.view_passage(actor=request.user, passage=passage)
    item, may_edit = passage.item, Permission.REVIEW in request.user.permissions
    context = {"passage": passage, "item": item, "is_owner": passage.source.owner_id == request.user.pk}
    if item.state == State.WAITING:
        return render(request, "simplify/waiting.html", context | {"job": latest_job("simplify", passage.source_id)})
    held_by_colleague = may_edit and item.queued
    if held_by_colleague:
        with suppress(Conflict):
            claims.claim(actor=request.user, item=item)
            held_by_colleague = False
    rows, opinions = drafts.current_rows(item), decisions.standing_opinions(item)
    context |= {
        "rows": [drafts.with_differences(row) for row in rows],
        "summary": drafts.summary(item, rows),
        "approval": handouts.approval(item),
        "label": handouts.label(item),
        "opinions": opinions,
        "may_edit": may_edit and all(opinion.user_id != request.user.pk for opinion in opinions),
        "held_by_colleague": held_by_colleague,
        "level_form": LevelForm(initial={"level": item.input["level"]}),
    }
    return render(request, "simplify/passage.html", context)


@doctors
@require_POST
def check(request: Request, passage_id: int) -> HttpResponse:
    """The differences and warnings of the sentence being typed, and the passage's figures."""
    item, form = _visible(request, passage_id).item, cleaned(CheckForm(request.POST))
    rows, number = drafts.checked(item, [mask(text) for text in form["texts"]]), form["number"]
    if number >= len(rows):
        raise BadRequest
    # The highlights lie behind the text box, so they need its very characters.
    row = drafts.with_differences(rows[number] | {"text": request.POST.getlist("texts")[number]})
    return render(
        request, "simplify/checked.html", {"row": row, "number": number, "summary": drafts.summary(item, rows)}
    )


@doctors
@require_POST
def approve(request: Request, passage_id: int) -> HttpResponse:
    passage, form = _visible(request, passage_id), cleaned(ApprovalForm(request.POST))
    try:
        actions.approve(actor=request.user, passage=passage, **form)
    except actions.Unacknowledged as refusal:
        return render(request, "simplify/acknowledge.html", {"message": translate(refusal)}, status=422)
    return HttpResponseClientRefresh()


@doctors
@require_POST
def undo(request: Request, passage_id: int) -> HttpResponse:
    track = _visible(request, passage_id).item.track
    decisions.undo(actor=request.user, track=track, **cleaned(UndoForm(request.POST)))
    return redirect("simplify:passage", passage_id)


@writers
@require_POST
def write_again(request: Request, passage_id: int) -> HttpResponse:
    actions.write_again(actor=request.user, passage=_visible(request, passage_id), **cleaned(LevelForm(request.POST)))
    return redirect("simplify:passage", passage_id)


@writers
def handout(request: Request, passage_id: int) -> HttpResponse:
    passage = _visible(request, passage_id)
    if not handouts.approval(passage.item):
        raise Conflict(gettext_noop("Only an approved text can be printed."))
    reading.view_passage(actor=request.user, passage=passage, handout=True)
    original, text = handouts.texts(passage, request.user)
    with handouts.in_language_of(passage.item):
        context = {"passage": passage, "original": original, "text": text, "label": handouts.label(passage.item)}
        return render(request, "simplify/handout.html", context)


def _visible(request: Request, passage_id: int) -> Passage:
    return get_object_or_404(reading.visible_passages(request.user), pk=passage_id)
