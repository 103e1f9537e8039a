"""An administrator's pages about other people's accounts."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from clinic.accounts import actions, second_factor
from clinic.accounts.access import Request, requires
from clinic.accounts.forms import NewPasswordForm, NewUserForm, UserForm
from clinic.accounts.lockout import locked_among
from clinic.accounts.models import people
from clinic.accounts.roles import Permission
from clinic.web.forms import bind, form_page, refusals_on

admins = requires(Permission.ADMINISTER)


@admins
def users(request: Request) -> HttpResponse:
    everyone = list(people().select_related("second_factor").order_by("-is_active", "username"))
    waiting = {user for user in everyone if user.has_second_factor and not user.second_factor.verify_is_allowed()[0]}
    return render(request, "accounts/users.html", {"people": everyone, "locked": locked_among(everyone) | waiting})


@admins
def new_user(request: Request) -> HttpResponse:
    form = bind(NewUserForm, request)
    if form.is_valid():
        actions.create_user(actor=request.user, roles=form.cleaned_data["roles"], temporary=True, **form.account())
        return redirect("accounts:users")
    return form_page(
        request, form, title=_("Add a user"), intro=_("This password must be changed at the next sign-in.")
    )


@admins
def edit_user(request: Request, user_id: int) -> HttpResponse:
    user = get_object_or_404(people(), pk=user_id)
    form = bind(UserForm, request, initial={"name": user.name, "roles": user.roles, "is_active": user.is_active})
    if form.is_valid():
        with refusals_on(form):
            actions.update_user(actor=request.user, user=user, **form.cleaned_data)
            return redirect("accounts:users")
    return form_page(request, form, title=user.username)


@admins
def reset_password(request: Request, user_id: int) -> HttpResponse:
    user = get_object_or_404(people(), pk=user_id)
    if user == request.user:
        return redirect("accounts:change_password")
    form = bind(NewPasswordForm, request, user=user)
    if form.is_valid():
        actions.set_password(actor=request.user, user=user, password=form.cleaned_data["new_password1"])
        messages.success(request, _("The password has been changed."))
        return redirect("accounts:users")
    title = f"{_('Reset password')} · {user.username}"
    return form_page(request, form, title=title, intro=_("This password must be changed at the next sign-in."))


@admins
@require_POST
def reset_second_factor(request: Request, user_id: int) -> HttpResponse:
    user = get_object_or_404(people(), pk=user_id)
    if user == request.user:
        return redirect("accounts:remove_second_factor")
    second_factor.remove(actor=request.user, user=user)
    messages.success(request, _("The second factor has been removed."))
    return redirect("accounts:users")


@admins
@require_POST
def unlock(request: Request, user_id: int) -> HttpResponse:
    actions.unlock(actor=request.user, user=get_object_or_404(people(), pk=user_id))
    return redirect("accounts:users")
