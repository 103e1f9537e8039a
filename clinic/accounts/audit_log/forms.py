from datetime import date
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.utils.translation import gettext_lazy as _

from clinic.accounts.audit_log.labels import ACTIONS, KINDS
from clinic.accounts.audit_log.wording import names_of_users
from clinic.web.forms import IdField


def _date_field(label: Any) -> forms.Field:
    limits = [MinValueValidator(date(2000, 1, 1)), MaxValueValidator(date(2999, 12, 31))]
    return forms.DateField(label=label, required=False, validators=limits, widget=forms.TextInput({"type": "date"}))


def _choices(labels: dict[Any, Any]) -> list[tuple[Any, Any]]:
    return [("", _("All")), *labels.items()]


class SearchForm(forms.Form):
    """Its values are the arguments of `search.entries`."""

    person = forms.TypedChoiceField(
        label=_("Person"), required=False, coerce=int, empty_value=None, choices=lambda: _choices(names_of_users())
    )
    action = forms.ChoiceField(label=_("Event"), required=False, choices=_choices(ACTIONS))
    kind = forms.ChoiceField(label=_("Subject"), required=False, choices=_choices(KINDS))
    number = IdField(label="#", required=False)
    since = _date_field(_("From"))
    until = _date_field(_("Until"))

    def clean(self) -> None:
        if self.cleaned_data.get("number") and not self.cleaned_data.get("kind"):
            raise forms.ValidationError(_("Choose which kind of subject has this number."))
