from typing import Any

from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from rest_framework import serializers as s
from rest_framework.response import Response

from clinic.accounts.roles import Permission
from clinic.api import actions
from clinic.api.models import Conversion
from clinic.api.operations import Call, Waiting, operation
from clinic.api.shapes import Input, ShortList
from clinic.api.waiting import finish
from clinic.jobs.models import latest_job
from clinic.records.models import Splitting
from clinic.records.values import STATUS_NAMES
from clinic.terms.views.vocabularies import VOCABULARIES

MAX_TEXTS = 10_000
MAX_TEXT_LENGTH = 2000
MAX_CHARACTERS = 200_000


class StandardTerm(s.Serializer):
    term = s.CharField()
    code = s.CharField()


class ValueShape(s.Serializer):
    status = s.ChoiceField([str(status) for status in STATUS_NAMES])
    status_name = s.CharField(help_text="As the export words it.")
    terms = StandardTerm(many=True, help_text="Safe to count. Empty while the wording is pending.")
    suggested = StandardTerm(many=True, help_text="The machine's guess for a pending wording.")
    confidence = s.FloatField(allow_null=True)


class Wording(ValueShape):
    wording = s.CharField(help_text="As matched, with any denial that covers it.")
    start = s.IntegerField(help_text="In characters (code points), from 0.")
    end = s.IntegerField()


class Converted(s.Serializer):
    results = s.ListField(child=Wording(many=True), help_text="For each text, in order, its wordings.")
    upload = s.IntegerField(allow_null=True, help_text="The upload that was made for `review`.")


class Batch(Input):
    texts = ShortList(
        child=s.CharField(max_length=MAX_TEXT_LENGTH, allow_blank=True, allow_null=True, trim_whitespace=False),
        min_length=1,
        max_length=MAX_TEXTS,
    )
    splitting = s.ChoiceField(
        [Splitting.LIST.value, Splitting.WHOLE.value],
        default=Splitting.LIST.value,
        help_text="`whole` takes each text as one term, as for diagnoses, whose names contain commas.",
    )
    review = s.BooleanField(default=False, help_text="Keep the texts as an upload, so that doctors decide the pending.")
    cleared = s.BooleanField(default=False, help_text="With `review`: decisions on these terms may train models.")

    def validate_texts(self, texts: list[str | None]) -> list[str]:
        if sum(len(text or "") for text in texts) > MAX_CHARACTERS:
            message = _("A batch may hold %(limit)s characters. Split it up, or upload a file.")
            raise s.ValidationError(message % {"limit": f"{MAX_CHARACTERS:,}"})
        return [text or "" for text in texts]


@operation(Permission.UPLOAD, body=Batch, query=Waiting, returns=Converted)
def convert(request: Call, vocabulary_id: int) -> Response:
    """Convert a batch of texts to standard terms.

    Doctors' decisions come first, then the vocabulary, then the live model. Nothing is kept unless `review` is set.
    """
    track = get_object_or_404(VOCABULARIES, pk=vocabulary_id).track
    conversion = actions.convert(actor=request.user, track=track, **request.values)
    response = _results(request, conversion)
    actions.forget(conversion.pk)
    return response


@operation(Permission.UPLOAD, query=Waiting, returns=Converted)
def conversion(request: Call, conversion_id: int) -> Response:
    """Fetch a batch that was answered with 202.

    It is kept for an hour.
    """
    return _results(request, get_object_or_404(Conversion.objects.only("pk"), pk=conversion_id, owner=request.user))


def _results(request: Call, conversion: Conversion) -> Response:
    finish(request, latest_job("convert", conversion.pk), "conversion", conversion.pk)
    conversion = get_object_or_404(Conversion, pk=conversion.pk)
    # Not through `Converted`, which would take longer than the model.
    names: dict[str, Any] = {status: str(name) for status, name in STATUS_NAMES.items()}
    results = [[{**one, "status_name": names[one["status"]]} for one in found] for found in conversion.results or []]
    return Response({"results": results, "upload": conversion.upload_number})
