"""Drafting replies to patients. Xinglin sends nothing: a doctor approves a reply, and the caller delivers it."""

from typing import Any

from django.http import FileResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from rest_framework import serializers as s
from rest_framework.response import Response

from clinic.accounts.roles import Permission
from clinic.api.operations import FILE, Call, Waiting, operation
from clinic.api.paging import Paging, page_of, paged
from clinic.api.shapes import Input, JobShape, Translated, ids_field
from clinic.api.v1.erasure import FullErasure, settled
from clinic.api.waiting import NotYet, Stopped, finish, finished
from clinic.jobs.models import Job, latest_job
from clinic.records.models import Erasure
from clinic.replies import forms
from clinic.replies.actions import consultations as actions
from clinic.replies.actions import reading
from clinic.replies.models import Consultation
from clinic.simplify.handouts import label
from clinic.web.downloads import workbook_download
from ml.replies.dangers import find_dangers
from ml.replies.grounding import Grounding

DOCTORS = Permission.REVIEW


class ConsultationShape(s.Serializer):
    id = s.IntegerField()
    reference = s.CharField()
    urgent = s.BooleanField(help_text="It has a danger sign.")
    closed = s.BooleanField()
    cleared = s.BooleanField()
    last_heard = s.DateTimeField()
    last_message = s.CharField()


class Utterance(s.Serializer):
    role = s.CharField()
    text = s.CharField()


class Draft(s.Serializer):
    text = s.CharField()
    sources = s.ListField(child=Translated())
    triples = s.ListField(child=s.ListField(child=s.CharField()))


class Findings(s.Serializer):
    """From the knowledge graph. This is no diagnosis."""

    present = s.ListField(child=s.CharField())
    denied = s.ListField(child=s.CharField())
    unasked = s.ListField(child=s.CharField())
    diseases = s.ListField(child=s.CharField())


class FullConsultation(ConsultationShape):
    item_id = s.IntegerField(help_text="Names this turn. Send it back, so that nothing is done to a later one.")
    seen = s.IntegerField(source="item.decision_id", allow_null=True)
    shown = s.IntegerField(source="item.suggestion_id", allow_null=True)
    turns = Utterance(many=True, help_text="With identifiers masked.")
    dangers = s.ListField(child=Translated(), help_text="Advise urgent care.")
    warnings = s.ListField(child=Translated())
    findings = Findings()
    drafts = Draft(many=True)
    reply = s.CharField(allow_null=True, help_text="Once a doctor has approved it.")
    label: Any = s.CharField(help_text="Whether a doctor approved it. Keep it with the text.")
    job = JobShape(allow_null=True, help_text="If the drafts are still being written, or could not be.")
    location = s.CharField(allow_null=True)


class ConsultationFilter(Paging):
    answered = s.BooleanField(default=False)
    urgent = s.BooleanField(required=False)


class NewConsultation(Input):
    form = forms.PasteForm


class ConsultationFile(Input):
    form = forms.ImportForm


class Message(Input):
    form = forms.MessageForm


class Reply(Input):
    form = forms.ReplyForm


class Shown(Input):
    form = forms.ShownForm


class Closing(Input):
    form = forms.CloseForm
    closed = s.BooleanField(default=True)


class Skipping(Input):
    skipped = ids_field(help_text="The `item_id`s to pass over.")


class ConsultationTurn(s.Serializer):
    consultation = FullConsultation(allow_null=True)


@operation(DOCTORS, query=ConsultationFilter, returns=page_of(ConsultationShape))
def consultations(request: Call) -> dict[str, Any]:
    """List the consultations that wait for a reply, oldest first, or those answered."""
    found = reading.view_consultations(actor=request.user, answered=request.options["answered"])
    return paged(request, found.filter(**request.given("urgent")), "pk")


@operation(DOCTORS, body=NewConsultation, query=Waiting, returns=FullConsultation, status=201)
def open_consultation(request: Call) -> Response:
    """Open a consultation and draft replies.

    A 202 has the whole consultation too, less its drafts: danger signs never wait for a worker.
    """
    return _answer(request, actions.open_consultation(actor=request.user, **request.values).pk, 201)


@operation(DOCTORS, query=Waiting, returns=FullConsultation)
def consultation(request: Call, consultation_id: int) -> Response:
    """Get a consultation with its drafts or its approved reply."""
    return _answer(request, consultation_id)


@operation(DOCTORS, body=Skipping, returns=ConsultationTurn)
def next_consultation(request: Call) -> dict[str, Any]:
    """Claim the next consultation, those with danger signs first."""
    if not (item_id := actions.claim_next(actor=request.user, skip=request.values["skipped"])):
        return {}
    claimed = get_object_or_404(reading.CONSULTATIONS, item=item_id)
    actions.take_up(actor=request.user, consultation=claimed)
    return {"consultation": _drafted(request, claimed.pk)}


@operation(DOCTORS, body=Message, query=Waiting, returns=FullConsultation)
def add_message(request: Call, consultation_id: int) -> Response:
    """Add the patient's next message and draft replies."""
    actions.add_message(actor=request.user, consultation=_consultation(consultation_id), **request.values)
    return _answer(request, consultation_id)


@operation(DOCTORS, body=Reply, returns=FullConsultation)
def approve_reply(request: Call, consultation_id: int) -> Consultation:
    """Approve a reply: a draft, or your own words."""
    values: dict[str, Any] = request.values | {"act": request.values["act"] or ""}
    actions.approve(actor=request.user, consultation=_consultation(consultation_id), **values)
    return _drafted(request, consultation_id)


@operation(DOCTORS, body=Shown)
def take_back_reply(request: Call, consultation_id: int) -> None:
    """Take back the reply that you approved."""
    actions.take_back(actor=request.user, consultation=_consultation(consultation_id), **request.values)


@operation(DOCTORS, body=Closing)
def close_consultation(request: Call, consultation_id: int) -> None:
    """Say that a consultation needs no reply, or that it does after all."""
    actions.set_closed(actor=request.user, consultation=_consultation(consultation_id), **request.values)


@operation(DOCTORS, query=Waiting, returns=FullErasure)
def erase_consultation(request: Call, consultation_id: int) -> Erasure:
    """Erase a consultation that you opened, with its drafts and replies."""
    return settled(request, actions.erase(actor=request.user, consultation=_consultation(consultation_id)))


@operation(DOCTORS, body=ConsultationFile, query=Waiting, returns=JobShape)
def import_consultations(request: Call) -> Job:
    """Import a file of consultations."""
    return finished(request, actions.import_consultations(actor=request.user, **request.values))


@operation(DOCTORS, returns=FILE)
def export_replies(request: Call) -> FileResponse:
    """Download every approved reply as a workbook."""
    name = f"{_('Approved replies')}.xlsx"
    return workbook_download(name, lambda out: reading.export_replies(actor=request.user, out=out))


def _consultation(consultation_id: int) -> Consultation:
    return get_object_or_404(reading.CONSULTATIONS, pk=consultation_id)


def _answer(request: Call, consultation_id: int, status: int = 200) -> Response:
    shown = FullConsultation(_drafted(request, consultation_id)).data
    if shown["location"]:
        return Response(shown, 202, headers={"Location": shown["location"], "Retry-After": "1"})
    return Response(shown, status)


def _drafted(request: Call, consultation_id: int) -> Consultation:
    """With all that its page shows. A draft that is late or has failed does not hold the rest back."""
    consultation, drafting = _consultation(consultation_id), {}
    if not (consultation.closed or consultation.approved or consultation.current.suggestion_id):
        job = latest_job("draft_reply", consultation.item_id)
        if not job or not (job.is_active or job.is_stopped):
            job = actions.request_drafts(request.user, consultation)
        try:
            finish(request, job, "consultation", consultation.pk)
        except NotYet as late:
            drafting = vars(late)
        except Stopped as failed:
            drafting = {"job": failed.job}
        consultation = _consultation(consultation_id)
    reading.view_consultation(actor=request.user, consultation=consultation)
    item = consultation.current
    output = item.suggestion.output if item.suggestion else {}
    written = zip(output.get("drafts", []), output.get("evidence", []), strict=True)
    vars(consultation).update(
        drafting,
        dangers=[danger.reason for danger in find_dangers(consultation.turns)],
        warnings=output.get("reasons", []),
        findings=Grounding.from_json(item.input["grounding"]),
        drafts=[evidence | {"text": text} for text, evidence in written],
        reply=consultation.approved and reading.reply_for(request.user, consultation.approved),
        label=label(item),
    )
    return consultation
