from dataclasses import replace
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from clinic.errors import translate
from clinic.staging.layouts import FIELDS, Layout
from clinic.staging.lines import DETAILS, input_line
from clinic.web.forms import IdField, IdsField, SheetField
from ml.contract import Json
from ml.messages import InputError
from ml.staging import markers
from ml.staging.case import MAX_CHARACTERS
from ml.staging.groups import EDITIONS

CLEARED = _("Confirmed stages and the text may be used to train models")
YES_OR_NO = [("", "–"), ("yes", _("Yes")), ("no", _("No"))]


def _edition_field(label: Any) -> forms.ChoiceField:
    choices = [("", _("Automatic")), *((edition, edition) for edition in reversed(EDITIONS))]
    return forms.ChoiceField(label=label, choices=choices, required=False)


class PasteForm(forms.Form):
    text = forms.CharField(label=FIELDS["text"], max_length=MAX_CHARACTERS, widget=forms.Textarea({"autofocus": True}))
    identifier = forms.CharField(label=FIELDS["id"], max_length=100, required=False)
    year = forms.IntegerField(label=FIELDS["year"], min_value=1900, max_value=2099, required=False)
    edition = _edition_field(FIELDS["edition"])
    age = forms.IntegerField(label=FIELDS["age"], min_value=1, max_value=130, required=False)
    smoker = forms.ChoiceField(label=FIELDS["smoker"], choices=YES_OR_NO, required=False)
    family_history = forms.ChoiceField(label=FIELDS["family_history"], choices=YES_OR_NO, required=False)
    cleared = forms.BooleanField(label=CLEARED, required=False)

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # A browser would cut a longer text without saying so.
        del self.fields["text"].widget.attrs["maxlength"]
        for name, marker in markers.MARKERS.items():
            widget = forms.TextInput({"placeholder": marker.unit})
            self.fields[name] = forms.CharField(label=name, max_length=40, required=False, widget=widget)

    @property
    def optional_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in ("text", "cleared")]

    def clean(self) -> None:
        for name in markers.MARKERS:
            try:
                markers.parse(name, self.cleaned_data.get(name))
            except InputError as error:
                self.add_error(name, translate(error))

    def line(self) -> Json:
        values = self.cleaned_data
        details = {name: str(values[name] or "") for name in DETAILS}
        return input_line(
            values["text"], details, {name: values[name] for name in markers.MARKERS}, [values["identifier"]]
        )


class SheetForm(forms.Form):
    file = SheetField()
    cleared = forms.BooleanField(
        label=CLEARED,
        required=False,
        help_text=_("Training is a purpose of its own. Tick this only if the data may be used for it."),
    )


class LayoutForm(forms.Form):
    edition = _edition_field(_("Edition for rows with no edition or year"))

    def __init__(self, *, guess: Layout, **options: Any) -> None:
        super().__init__(**options)
        self.guess = guess
        for index, (title, field) in enumerate(zip(guess.titles, guess.holds, strict=True)):
            self.fields[f"holds_{index}"] = forms.ChoiceField(
                label=title, choices=[("", _("Not used")), *FIELDS.items()], initial=field, required=False
            )

    @property
    def columns(self) -> list[forms.BoundField]:
        return [field for field in self if field.name != "edition"]

    def layout(self) -> Layout:
        holds = [self.cleaned_data[field.name] for field in self.columns]
        return replace(self.guess, holds=holds, edition=self.cleaned_data["edition"])


class StepForm(forms.Form):
    action = forms.ChoiceField(choices=[(name, name) for name in ("save", "none", "skip")])
    item = IdField()
    seen = IdField(required=False)
    shown = IdField(required=False)
    skipped = IdsField()
    t = forms.CharField(required=False)
    n = forms.CharField(required=False)
    m = forms.CharField(required=False)
    group = forms.CharField(required=False)


class SettingsForm(forms.Form):
    enabled = forms.BooleanField(
        label=_("Staging is switched on"),
        required=False,
        help_text=_("When it is off, nobody can open, add, review or export these records. Nothing is deleted."),
    )

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        for name, marker in markers.MARKERS.items():
            label = _("%(marker)s: upper limit of normal (%(unit)s)") % {"marker": name, "unit": marker.unit}
            self.fields[name] = forms.FloatField(label=label, min_value=0.001, max_value=100_000)
