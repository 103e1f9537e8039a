"""The parts from which requests and replies are described."""

from collections.abc import Collection, Mapping
from typing import Any

from django import forms
from django.utils.translation import gettext as _
from rest_framework import serializers as s

from clinic.jobs.models import Job, Status
from clinic.review.forms import UndoForm
from clinic.review.models import State
from clinic.web.forms import IdsField
from clinic.web.tags import translated

MAX_ID = 2**62
MAX_IDS = 1000


def id_field(**options: Any) -> s.IntegerField:
    return s.IntegerField(min_value=1, max_value=MAX_ID, **options)


def ids_field(**options: Any) -> s.ListField:
    return ShortList(child=id_field(), max_length=MAX_IDS, default=list, **options)


class ShortList(s.ListField):
    def to_internal_value(self, data: Any) -> Any:
        """DRF would check every member before it counts them."""
        if isinstance(data, list) and self.max_length and len(data) > self.max_length:
            self.fail("max_length", max_length=self.max_length)
        return super().to_internal_value(data)


class Input(s.Serializer):
    """A body or a query string. Fields that a page's `form` has are taken from it, so that limits are written once."""

    form: type[forms.Form] | None = None
    omitted: tuple[str, ...] = ()

    def get_fields(self) -> dict[str, s.Field]:
        declared = super().get_fields()
        return (self.fields_of(self.form, {*declared, *self.omitted}) if self.form else {}) | declared

    @staticmethod
    def fields_of(form: type[forms.Form], skipped: Collection[str] = ()) -> dict[str, s.Field]:
        return {name: _like(field) for name, field in form.base_fields.items() if name not in skipped}

    def to_internal_value(self, data: Any) -> Any:
        """A misspelt name must not pass for a default."""
        if isinstance(data, Mapping) and (unknown := [name for name in data if name not in self.fields]):
            raise s.ValidationError({name[:60]: [_("There is no such field.")] for name in unknown[:5]})
        return super().to_internal_value(data)


def checked[F: forms.BaseForm](form: F) -> F:
    """The page's own form, once it has accepted the values."""
    if not form.is_valid():
        raise s.ValidationError({name: list(faults) for name, faults in form.errors.items()})  # type: ignore[arg-type]
    return form


def _like(field: Any) -> s.Field:
    options: dict[str, Any] = {"help_text": field.help_text or field.label}
    if field.initial is not None:
        options["default"] = field.initial
    if isinstance(field, IdsField):
        return ids_field()
    if isinstance(field, forms.BooleanField):
        return s.BooleanField(**{"default": False, **options})
    if isinstance(field, forms.UUIDField):
        return s.UUIDField(**options)
    if isinstance(field, forms.CharField):
        blank: dict[str, Any] = {} if field.required else {"default": "", "allow_blank": True}
        return s.CharField(max_length=field.max_length, trim_whitespace=field.strip, **blank | options)
    if not field.required:
        options = {"default": None, "allow_null": True} | options
    if isinstance(field, forms.FileField):
        return s.FileField(max_length=field.max_length, **options)
    if isinstance(field, forms.IntegerField):
        number: Any = s.FloatField if isinstance(field, forms.FloatField) else s.IntegerField
        return number(min_value=field.min_value, max_value=field.max_value, **options)
    return s.ChoiceField([value for value, _label in field.choices], **options)


class Translated(s.CharField):
    """A marked literal that an engine returned."""

    def to_representation(self, value: Any) -> str:
        return translated(value)


class Refusal(s.Serializer):
    error = s.CharField(help_text="The reason, for people.")

    def get_fields(self) -> dict[str, s.Field]:
        # A serializer cannot declare an attribute of this name.
        return {**super().get_fields(), "fields": s.DictField(child=s.CharField(), help_text="The fault of each.")}


class JobShape(s.ModelSerializer):
    title = s.CharField()
    status = s.ChoiceField(Status.values)
    error = s.CharField(source="message")
    has_no_worker = s.BooleanField(help_text="No running worker serves its queue, so it will wait until one does.")

    class Meta:
        model = Job
        fields = ("id", "kind", "title", "status", "progress", "error", "has_no_worker", "created", "finished")


class Unfinished(s.Serializer):
    job = JobShape()
    location = s.CharField(help_text="GET this until it answers other than 202. The Location header says the same.")


class Person(s.Serializer):
    id = s.IntegerField()
    username = s.CharField()
    name = s.CharField()


class Piece(s.Serializer):
    text = s.CharField()
    marked = s.SerializerMethodField()

    def get_marked(self, piece: Any) -> bool:
        return bool(piece.mark)


class Coverage(s.Serializer):
    total = s.IntegerField(help_text="Occurrences.")
    settled = s.FloatField(help_text="The share of them that needs no doctor, from 0 to 1.")
    unsettled_items = s.IntegerField()
    occurrences = s.DictField(child=s.IntegerField(), help_text="By state.")


class Remaining(s.Serializer):
    """Why an empty queue may not mean that the work is done."""

    held_by_colleagues = s.IntegerField()
    needs_colleagues = s.IntegerField()
    unanswered = s.IntegerField()


class ItemShape(s.Serializer):
    item = s.IntegerField(source="id")
    text = s.CharField(help_text="With identifiers masked.")
    occurrences = s.IntegerField()
    state = s.ChoiceField(State.values)
    seen = s.IntegerField(source="decision_id", allow_null=True, help_text="Send it back with your answer.")
    shown = s.IntegerField(source="suggestion_id", allow_null=True, help_text="Send it back with your answer.")


class Turn(s.Serializer):
    """Its `card` is yours for ten minutes, or null if nothing is left for you."""

    remaining = Remaining(allow_null=True)
    batch = s.UUIDField(allow_null=True, help_text="What to send to undo this step.")
    skipped = s.ListField(child=s.IntegerField(), help_text="Send it back with the next step.")


class Claim(Input):
    item = id_field(default=None, allow_null=True, help_text="A wording to decide again, instead of the next.")
    skipped = ids_field()


class Undo(Input):
    form = UndoForm


class Undone(s.Serializer):
    items = s.ListField(child=s.IntegerField())
