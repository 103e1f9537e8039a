"""The queue of consultations, and answering one."""

from typing import Any

from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render, resolve_url
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from clinic.accounts.access import Request, requires
from clinic.accounts.roles import Permission
from clinic.errors import Conflict, translate
from clinic.jobs.models import Job, latest_job
from clinic.records.erasure.views import announce
from clinic.replies import forms
from clinic.replies.actions import consultations as actions
from clinic.replies.actions import reading
from clinic.replies.actions.reading import CONSULTATIONS
from clinic.replies.models import Consultation, the_track
from clinic.review.actions import decisions
from clinic.web.downloads import workbook_download
from clinic.web.forms import bind, cleaned, form_page, refusals_on
from clinic.web.pages import paginate, query_number
from ml.replies.dangers import find_dangers
from ml.replies.drugs import ALLERGIC, find_allergies
from ml.replies.grounding import Grounding

doctors = requires(Permission.REVIEW)


@doctors
def consultations(request: Request) -> HttpResponse:
    form = bind(forms.PasteForm, request)
    if form.is_valid():
        with refusals_on(form):
            consultation = actions.open_consultation(actor=request.user, **form.cleaned_data)
            return redirect("replies:consultation", consultation.pk)
    answered = "answered" in request.GET
    last_import = Job.objects.filter(kind="import_consultations", owner=request.user).order_by("pk").last()
    return form_page(
        request,
        form,
        "replies/consultations.html",
        page=paginate(request, reading.view_consultations(actor=request.user, answered=answered)),
        answered=answered,
        waiting=reading.waiting().count(),
        job=last_import if last_import and (last_import.is_active or "imported" in request.GET) else None,
        track=the_track(),
        now=timezone.now(),
    )


@doctors
def import_file(request: Request) -> HttpResponse:
    form = bind(forms.ImportForm, request)
    if form.is_valid():
        with refusals_on(form):
            actions.import_consultations(actor=request.user, **form.cleaned_data)
            return redirect(resolve_url("replies:consultations") + "?imported")
    return form_page(request, form, title=_("Import consultations"), button=_("Import"))


@doctors
@require_POST
def export(request: Request) -> FileResponse:
    return workbook_download(
        f"{_('Approved replies')}.xlsx", lambda out: reading.export_replies(actor=request.user, out=out)
    )


@doctors
def queue(request: Request, track_id: int) -> HttpResponse:
    """`?skip=` names an item to pass over."""
    if item_id := actions.claim_next(actor=request.user, skip=[query_number(request, "skip") or 0]):
        return redirect("replies:consultation", get_object_or_404(Consultation, item=item_id).pk)
    return redirect("replies:consultations")


@doctors
def consultation(request: Request, consultation_id: int) -> HttpResponse:
    consultation, notice = get_object_or_404(CONSULTATIONS, pk=consultation_id), ""
    reading.view_consultation(actor=request.user, consultation=consultation)
    if not (consultation.closed or consultation.approved):
        try:
            actions.take_up(actor=request.user, consultation=consultation)
        except Conflict as conflict:
            notice = translate(conflict)
    item, turns = consultation.current, consultation.turns
    grounding = Grounding.from_json(item.input["grounding"])
    context = {
        "turns": turns,
        "reply": reading.reply_for(request.user, consultation.approved) if consultation.approved else "",
        "notice": notice,
        "grounding": grounding,
        "dangers": find_dangers(turns),
        "allergy": ALLERGIC if find_allergies(turns, grounding.aliases).reported else "",
        "opinions": decisions.standing_opinions(item),
        "actions": forms.ACTIONS,
        "max_length": forms.MAX_REPLY_LENGTH,
    }
    return render(request, "replies/consultation.html", context | _drafts(consultation))


@doctors
def drafts(request: Request, consultation_id: int) -> HttpResponse:
    """Polled until the drafts are written."""
    return render(request, "replies/drafts.html", _drafts(get_object_or_404(CONSULTATIONS, pk=consultation_id)))


@doctors
@require_POST
def approve(request: Request, consultation_id: int) -> HttpResponse:
    consultation = get_object_or_404(CONSULTATIONS, pk=consultation_id)
    actions.approve(actor=request.user, consultation=consultation, **cleaned(forms.ReplyForm(request.POST)))
    return _back_to(request, consultation)


@doctors
@require_POST
def take_back(request: Request, consultation_id: int) -> HttpResponse:
    consultation = get_object_or_404(CONSULTATIONS, pk=consultation_id)
    actions.take_back(actor=request.user, consultation=consultation, **cleaned(forms.ShownForm(request.POST)))
    return _back_to(request, consultation)


@doctors
@require_POST
def message(request: Request, consultation_id: int) -> HttpResponse:
    consultation = get_object_or_404(CONSULTATIONS, pk=consultation_id)
    actions.add_message(actor=request.user, consultation=consultation, **cleaned(forms.MessageForm(request.POST)))
    return _back_to(request, consultation)


@doctors
@require_POST
def close(request: Request, consultation_id: int) -> HttpResponse:
    consultation = get_object_or_404(CONSULTATIONS, pk=consultation_id)
    actions.set_closed(actor=request.user, consultation=consultation, **cleaned(forms.CloseForm(request.POST)))
    return _back_to(request, consultation)


@doctors
@require_POST
def erase(request: Request, consultation_id: int) -> HttpResponse:
    consultation = get_object_or_404(CONSULTATIONS, pk=consultation_id)
    announce(request, actions.erase(actor=request.user, consultation=consultation))
    return redirect("replies:consultations")


def _back_to(request: Request, consultation: Consultation) -> HttpResponse:
    url = resolve_url("replies:consultation", consultation.pk)
    return HttpResponseClientRedirect(url) if request.htmx else redirect(url)


def _drafts(consultation: Consultation) -> dict[str, Any]:
    item = consultation.current
    output = item.suggestion.output if item.suggestion else {}
    shown = [
        {"text": text, "sources": evidence["sources"], "triples": _grouped(evidence["triples"])}
        for text, evidence in zip(output.get("drafts", []), output.get("evidence", []), strict=True)
    ]
    return {
        "consultation": consultation,
        "item": item,
        "drafts": shown,
        "action": forms.ACTIONS.get(output.get("act", "")),
        # Danger signs and allergies already stand at the top of the page.
        "reasons": []
        if output.get("urgent")
        else [reason for reason in output.get("reasons", []) if reason != ALLERGIC],
        "job": None if item.suggestion else latest_job("draft_reply", item.pk),
    }


def _grouped(triples: list[list[str]]) -> list[tuple[list[str], object, str]]:
    """The heads that share each relation and tail."""
    heads: dict[tuple[str, str], list[str]] = {}
    for head, relation, tail in triples:
        heads.setdefault((relation, tail), []).append(head)
    return [(names, forms.RELATIONS.get(relation, relation), tail) for (relation, tail), names in heads.items()]
