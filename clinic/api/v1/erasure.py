"""Erasing a patient, in two steps: one id can mean different people in different files."""

from typing import Any

from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from rest_framework import serializers as s

from clinic.api.operations import Call, Waiting, operation
from clinic.api.paging import Paging, page_of, paged
from clinic.api.shapes import MAX_IDS, Input, ShortList, id_field
from clinic.api.waiting import finish
from clinic.jobs.models import latest_job
from clinic.records import holdings
from clinic.records.erasure import actions
from clinic.records.erasure.actions import MAY_ERASE
from clinic.records.erasure.views import PatientForm, described
from clinic.records.models import Erasure


class Learner(s.Serializer):
    id = s.IntegerField()
    name = s.CharField()


class ErasureShape(s.ModelSerializer):
    versions = Learner(many=True, help_text="The model versions that learnt from what went. Have them retrained.")

    class Meta:
        model = Erasure
        fields: tuple[str, ...] = ("id", "status", "whole", "kind", "holder", "versions", "created")


class Finding(s.Serializer):
    kind = s.CharField()
    holder = s.IntegerField(help_text="The id of the upload or consultation.")
    owner = s.CharField(source="owner.username", allow_null=True)
    name = s.CharField(source="opened", allow_null=True, help_text="Only for those who may open it.")
    column = s.CharField()
    count = s.SerializerMethodField(help_text="Rows. It is 0 for a file that could not be read.")
    as_id = s.BooleanField(help_text="False if the id is only part of a cell or text.")
    likely = s.BooleanField(help_text="Whether the page would tick it.")
    chosen = s.BooleanField(default=False)

    def get_count(self, finding: dict[str, Any]) -> int:
        return len(finding["rows"])


class FullErasure(ErasureShape):
    findings = Finding(many=True, source="described")

    class Meta(ErasureShape.Meta):
        fields = (*ErasureShape.Meta.fields, "findings")


class Patient(Input):
    form = PatientForm
    kind = s.ChoiceField(list(holdings.kinds()), required=False, help_text="With `holder`: search one upload only.")
    holder = id_field(required=False)

    def validate(self, patient: dict[str, Any]) -> dict[str, Any]:
        if ("kind" in patient) != ("holder" in patient):
            raise s.ValidationError(_("Give both kind and holder, or neither."))
        return patient


class Chosen(Input):
    chosen = ShortList(child=s.IntegerField(min_value=0), max_length=MAX_IDS, help_text="Places in `findings`, from 0.")


@operation(*MAY_ERASE, query=Paging, returns=page_of(ErasureShape))
def erasures(request: Call) -> dict[str, Any]:
    """List your erasures, newest first.

    An administrator sees everyone's.
    """
    return paged(request, actions.visible_erasures(request.user).defer("findings"), "-pk")


@operation(*MAY_ERASE, body=Patient, query=Waiting, returns=FullErasure, status=201)
def find_patient(request: Call) -> Erasure:
    """Find a record id in your uploads, or as an administrator in everybody's.

    Nothing is erased yet.
    """
    given = request.values
    within = holdings.owned(request.user, given["kind"], given["holder"]) if "kind" in given else None
    return settled(request, actions.find_patient(actor=request.user, identifier=given["identifier"], within=within))


@operation(*MAY_ERASE, query=Waiting, returns=FullErasure)
def erasure(request: Call, erasure_id: int) -> Erasure:
    """Get what a search found, or what was erased."""
    return settled(request, _visible(request, erasure_id))


@operation(*MAY_ERASE, body=Chosen, query=Waiting, returns=FullErasure)
def erase_patient(request: Call, erasure_id: int) -> Erasure:
    """Erase the chosen findings for good."""
    actions.erase_patient(actor=request.user, erasure=_visible(request, erasure_id), **request.values)
    return settled(request, _visible(request, erasure_id))


def settled(request: Call, erasure: Erasure) -> Erasure:
    kind = "find_patient" if erasure.status == Erasure.Status.SEARCHING else "erase"
    finish(request, latest_job(kind, erasure.pk), "erasure", erasure.pk)
    erasure = _visible(request, erasure.pk)
    vars(erasure)["described"] = described(request.user, erasure.findings)
    return erasure


def _visible(request: Call, erasure_id: int) -> Erasure:
    return get_object_or_404(actions.visible_erasures(request.user), pk=erasure_id)
