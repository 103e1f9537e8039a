from typing import Any

from django import forms
from django.contrib.auth.forms import UserCreationForm
from django.utils.translation import gettext_lazy as _

from clinic.accounts.models import User
from clinic.accounts.roles import Role


def _roles_field() -> forms.Field:
    return forms.MultipleChoiceField(label=_("Roles"), choices=Role.choices, widget=forms.CheckboxSelectMultiple)


class AccountForm(UserCreationForm):
    class Meta:
        model = User
        fields = ("username", "name")

    def account(self) -> dict[str, Any]:
        values = self.cleaned_data
        return {"username": values["username"], "name": values["name"], "password": values["password1"]}


class NewUserForm(AccountForm):
    roles = _roles_field()
    field_order = ["username", "name", "roles"]


class UserForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=60, required=False)
    roles = _roles_field()
    is_active = forms.BooleanField(
        label=_("May sign in"), required=False, help_text=_("Leavers are disabled, so their decisions keep their name.")
    )
