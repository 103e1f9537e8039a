from typing import Any

from django import forms
from django.contrib.auth.forms import SetPasswordForm, SetPasswordMixin, UserCreationForm, UsernameField
from django.http import HttpRequest
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from clinic.accounts.models import User
from clinic.accounts.roles import Role
from clinic.accounts.signing_in import check_password
from clinic.web.forms import refusals_on

DUTIES = {
    Role.RESEARCHER: _("uploads and exports records, and runs studies"),
    Role.DOCTOR: _("reviews terms, stages, texts and replies"),
    Role.EXPERT: _("rates texts blind"),
    Role.ADMIN: _("manages users and models, and can do what a researcher does"),
}


def _roles_field(required: bool) -> forms.Field:
    choices = [(role.value, format_lazy("{} · {}", role.label, DUTIES[role])) for role in Role]
    widget = forms.CheckboxSelectMultiple
    return forms.MultipleChoiceField(label=_("Roles"), choices=choices, widget=widget, required=required)


def _password_field(label: Any) -> forms.Field:
    widget = forms.PasswordInput(attrs={"autocomplete": "current-password"})
    return forms.CharField(label=label, strip=False, max_length=1000, widget=widget)


class PasswordRules(SetPasswordMixin, forms.BaseForm):
    def validate_password_for_user(self, user: Any, password_field_name: str = "password2") -> None:
        """Django's own message about a short password has no Chinese."""
        super().validate_password_for_user(user, password_field_name)
        for error in self.errors.as_data().get(password_field_name, []):
            if error.code == "password_too_short":
                error.message = _("The password is too short.")


class NewPasswordForm(PasswordRules, SetPasswordForm):
    pass


class AccountForm(PasswordRules, UserCreationForm):
    class Meta:
        model = User
        fields = ("username", "name")

    def account(self) -> dict[str, Any]:
        values = self.cleaned_data
        return {"username": values["username"], "name": values["name"], "password": values["password1"]}


class NewUserForm(AccountForm):
    roles = _roles_field(required=True)
    field_order = ["username", "name", "roles"]


class UserForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=60, required=False)
    roles = _roles_field(required=False)
    is_active = forms.BooleanField(
        label=_("May sign in"), required=False, help_text=_("Leavers are disabled, so their decisions keep their name.")
    )


class SignInForm(forms.Form):
    username = UsernameField(label=_("User name"), max_length=150, widget=forms.TextInput(attrs={"autofocus": True}))
    password = _password_field(_("Password"))


class CodeForm(forms.Form):
    code = forms.CharField(
        label=_("Verification code"),
        max_length=40,
        widget=forms.TextInput(attrs={"autofocus": True, "autocomplete": "one-time-code"}),
    )


class OwnPasswordForm(NewPasswordForm):
    def clean_new_password1(self) -> str:
        password = self.cleaned_data["new_password1"]
        if self.is_present_password(password):
            raise forms.ValidationError(_("Choose a password that differs from the present one."))
        return password

    def is_present_password(self, password: str) -> bool:
        return self.user.check_password(password)


class ConfirmForm(forms.Form):
    """Asks for her password again, since somebody else may have sat down at her screen."""

    password = _password_field(_("Present password"))
    field_order = ["password"]

    def is_confirmed(self, request: HttpRequest) -> bool:
        if self.is_bound and "password" not in self.errors:
            with refusals_on(self):
                if not check_password(request, request.user.get_username(), self.cleaned_data["password"]):
                    self.add_error("password", _("The password is wrong."))
        return self.is_valid()


class ChangePasswordForm(ConfirmForm, OwnPasswordForm):
    def is_present_password(self, password: str) -> bool:
        # Against what she typed, or this field would answer guesses that lockout does not count.
        return password == self.data.get("password")


class EnrolForm(ConfirmForm, CodeForm):
    field_order = ["code"]
