"""A staged record, as its owner and a doctor get it."""

from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers as s

from clinic.api.shapes import Translated
from clinic.review.models import Item, State
from clinic.staging.cards import confirmed_output
from ml.staging.markers import MARKERS


class ByMarker(s.DictField):
    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict) and not data.keys() <= MARKERS.keys():
            raise s.ValidationError(_("The markers are %(names)s.") % {"names": ", ".join(MARKERS)})
        return super().to_internal_value(data)


class Stage(s.Serializer):
    stage = s.CharField(allow_null=True, help_text="I to IV.")
    substage = s.CharField(allow_null=True, help_text="Such as IIIA.")
    t = s.CharField(allow_null=True)
    n = s.CharField(allow_null=True)
    m = s.CharField(allow_null=True)
    m_assumed = s.BooleanField(default=False, help_text="M0 only because the record shows no metastasis.")
    edition = s.IntegerField(allow_null=True)


class Suggestion(Stage):
    probabilities = s.DictField(child=s.FloatField(), default=dict)
    reasons = s.ListField(child=Translated(), default=list)


class Standing(s.Serializer):
    """Of an item, or of a row that has no text and so no item."""

    state = s.ChoiceField(State.values, allow_null=True)
    suggestion = Suggestion(allow_null=True)
    confirmed = Stage(allow_null=True, help_text="Null until the review has ended.")


def standing(item: Item | None) -> dict[str, Any]:
    return {
        "state": item and item.state,
        "suggestion": item and item.suggestion and item.suggestion.output,
        "confirmed": confirmed_output(item) or None,
    }


class EntryShape(Standing):
    source_id = s.IntegerField()
    row = s.IntegerField()
    identifier = s.CharField()

    def to_representation(self, entry: Any) -> Any:
        return super().to_representation(vars(entry) | standing(entry.item))


class Evidence(s.Serializer):
    start = s.IntegerField()
    end = s.IntegerField()
    category = s.CharField()
    value = s.CharField()
    suspected = s.BooleanField(default=False)


class Marker(s.Serializer):
    name = s.CharField()
    value = s.CharField()
    unit = s.CharField(source="measurement.unit")
    upper = s.FloatField(help_text="The hospital's upper limit of normal.")
    raised = s.BooleanField()


class WithText(s.Serializer):
    text = s.CharField(source="card.item.text", help_text="With identifiers masked.")
    evidence = Evidence(many=True, source="card.suggested.evidence", default=list)
    markers = Marker(many=True, source="card.levels")


class FullEntry(WithText, EntryShape):
    pass
