"""A person's own account. Each change asks for her password."""

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from clinic.accounts import actions, second_factor
from clinic.accounts.access import Request, requires
from clinic.accounts.forms import ChangePasswordForm, ConfirmForm, EnrolForm
from clinic.accounts.roles import Permission
from clinic.accounts.views import enrolling
from clinic.web.forms import bind, form_page, refusals_on

everyone = requires(Permission.SIGNED_IN)


@everyone
def account(request: Request) -> HttpResponse:
    return render(request, "accounts/account.html")


@everyone
def change_password(request: Request) -> HttpResponse:
    if request.user.from_directory:
        return redirect("accounts:account")
    form = bind(ChangePasswordForm, request, user=request.user)
    if form.is_confirmed(request):
        actions.set_password(actor=request.user, user=request.user, password=form.cleaned_data["new_password1"])
        update_session_auth_hash(request, request.user)
        messages.success(request, _("The password has been changed."))
        return redirect("accounts:account")
    return form_page(request, form, title=_("Change password"))


@everyone
def add_second_factor(request: Request) -> HttpResponse:
    if request.user.has_second_factor:
        return redirect("accounts:account")
    form = bind(EnrolForm, request)
    if form.is_confirmed(request):
        with refusals_on(form):
            codes = enrolling.enrol(request, request.user, form.cleaned_data["code"])
            return enrolling.codes_page(request, codes, reverse("accounts:account"))
    return enrolling.enrol_page(request, request.user, form)


@everyone
def recovery_codes(request: Request) -> HttpResponse:
    if not request.user.has_second_factor:
        return redirect("accounts:account")
    form = bind(ConfirmForm, request)
    if form.is_confirmed(request):
        codes = second_factor.renew_recovery_codes(actor=request.user)
        return enrolling.codes_page(request, codes, reverse("accounts:account"))
    intro = _("Your present recovery codes will stop working.")
    return form_page(request, form, title=_("New recovery codes"), intro=intro, button=_("Continue"))


@everyone
def remove_second_factor(request: Request) -> HttpResponse:
    form = bind(ConfirmForm, request)
    if form.is_confirmed(request):
        second_factor.remove(actor=request.user, user=request.user)
        messages.success(request, _("The second factor has been removed."))
        return redirect("accounts:add_second_factor" if request.user.must_have_second_factor else "accounts:account")
    intro = _("To move to another phone, remove the second factor and set it up again.")
    return form_page(request, form, title=_("Remove the second factor"), intro=intro, button=_("Remove"))
