"""Many terms at once: a page to approve, and the mapping so far."""

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from clinic.accounts.access import Request
from clinic.errors import Conflict, translate
from clinic.records.holdings import note_view
from clinic.records.marking import one_sentence_each
from clinic.records.values import values_of
from clinic.review import queues
from clinic.review.actions import claims, decisions
from clinic.review.models import Answer, AnswerLabel, Item, State, Track
from clinic.terms import cards
from clinic.terms.forms import ApprovalForm, ShownItemForm
from clinic.terms.steps import MAX_SKIPPED
from clinic.terms.views.queue import TRACKS, doctors
from clinic.web.forms import cleaned
from clinic.web.pages import paginate, query_text
from ml.terms.keys import match_key

PAGE_TO_APPROVE = 15
# A dispute or a colleague's question needs the whole card, and a random check means nothing if waved through.
APPROVABLE = Q(
    Exists(AnswerLabel.objects.filter(answer=OuterRef("suggestion"))),
    state__in=[State.FLAGGED, State.SECOND_OPINION],
    asked_by=None,
)


@doctors
def approve(request: Request, track_id: int) -> HttpResponse:
    """Rows left unticked are skipped on the following pages, and stay in the queue."""
    track = get_object_or_404(TRACKS, pk=track_id)
    form = cleaned(ApprovalForm(request.POST if request.method == "POST" else request.GET))
    skipped, notice = form["skipped"][-MAX_SKIPPED:], ""
    if request.method == "POST":
        try:
            if form["approved"]:
                decisions.decide(actor=request.user, track=track, verdicts=_verdicts(request, form["approved"]))
            skipped += [pk for pk in form["listed"] if pk not in form["approved"]]
            return redirect(reverse("terms:approve", args=[track.pk], query={"skipped": skipped}))
        except Conflict as conflict:
            notice = translate(conflict)
    ids = claims.claim_next(actor=request.user, track=track, count=PAGE_TO_APPROVE, skip=skipped, only=APPROVABLE)
    sentences = one_sentence_each(ids)
    if ids:
        note_view(request.user, track, items=len(ids))
    context = {
        "track": track,
        "rows": [(item, [sentences.get(item.pk, [])]) for item in cards.load_items(ids)],
        "last": queues.last_batch(request.user, track),
        "skipped": skipped,
        "notice": notice,
    }
    return render(request, "terms/approve.html", context, status=409 if notice else 200)


@doctors
def mapping(request: Request, track_id: int) -> HttpResponse:
    track, query = get_object_or_404(TRACKS, pk=track_id), query_text(request)
    shown = request.GET.get("state", "")
    page = paginate(request, mapping_items(track, query, shown).order_by("-occurrences", "pk"))
    values = values_of(Item.objects.filter(pk__in=[item.pk for item in page.rows]))
    context = {"track": track, "page": page, "query": query, "states": State.choices, "state": shown}
    return render(request, "terms/mapping.html", {**context, "rows": [(item, values[item.pk]) for item in page.rows]})


def mapping_items(track: Track, query: str, state: str) -> QuerySet[Item]:
    items = track.items.exclude(occurrences=0, decision=None).filter(key__contains=match_key(query))
    if state in State:
        return items.filter(state=state)
    return items.exclude(asked_by=None) if state == "asked" else items


def _verdicts(request: Request, item_ids: list[int]) -> list[decisions.Verdict]:
    """She approves the very suggestions that her page showed, even if a new model has answered since."""
    rows = {pk: cleaned(ShownItemForm(request.POST, prefix=str(pk))) for pk in item_ids}
    answers = Answer.objects.prefetch_related("links").in_bulk([row["shown"] for row in rows.values()])
    return [
        decisions.Verdict(pk, row["seen"], row["shown"], answers[row["shown"]].labels)
        for pk, row in rows.items()
        if row["shown"] in answers
    ]
