from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.views import LoginView, LogoutView
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views import i18n

from clinic.accounts import actions
from clinic.accounts.access import Request, public, requires
from clinic.accounts.forms import AccountForm, NewUserForm, UserForm
from clinic.accounts.models import people
from clinic.accounts.roles import Permission
from clinic.web.forms import bind, form_page, refusals_on

sign_in = public(
    LoginView.as_view(template_name="accounts/sign_in.html", extra_context={"has_accounts": lambda: people().exists()})
)
sign_out = public(LogoutView.as_view())
set_language = public(i18n.set_language)


@public
def first_admin(request: HttpRequest, token: str) -> HttpResponse:
    if not actions.is_first_admin_token(token):
        raise Http404
    form = bind(AccountForm, request)
    if form.is_valid():
        user = actions.create_first_admin(token=token, **form.account())
        login(request, user, backend="django.contrib.auth.backends.ModelBackend")
        return redirect("home:home")
    intro = _("This first account has every role. You can add colleagues and change roles afterwards.")
    return form_page(request, form, title=_("Create the administrator"), intro=intro)


@requires(Permission.SIGNED_IN)
def change_password(request: Request) -> HttpResponse:
    form = bind(PasswordChangeForm, request, user=request.user)
    if form.is_valid():
        actions.set_password(actor=request.user, user=request.user, password=form.cleaned_data["new_password1"])
        update_session_auth_hash(request, request.user)
        messages.success(request, _("The password has been changed."))
        return redirect("home:home")
    return form_page(request, form, title=_("Change password"))


@requires(Permission.ADMINISTER)
def users(request: Request) -> HttpResponse:
    return render(request, "accounts/users.html", {"people": people().order_by("-is_active", "username")})


@requires(Permission.ADMINISTER)
def new_user(request: Request) -> HttpResponse:
    form = bind(NewUserForm, request)
    if form.is_valid():
        actions.create_user(actor=request.user, roles=form.cleaned_data["roles"], **form.account())
        return redirect("accounts:users")
    return form_page(request, form, title=_("Add a user"))


@requires(Permission.ADMINISTER)
def edit_user(request: Request, user_id: int) -> HttpResponse:
    user = get_object_or_404(people(), pk=user_id)
    form = bind(UserForm, request, initial={"name": user.name, "roles": user.roles, "is_active": user.is_active})
    if form.is_valid():
        with refusals_on(form):
            actions.update_user(actor=request.user, user=user, **form.cleaned_data)
            return redirect("accounts:users")
    return form_page(request, form, title=user.username)


@requires(Permission.ADMINISTER)
def reset_password(request: Request, user_id: int) -> HttpResponse:
    user = get_object_or_404(people(), pk=user_id)
    form = bind(SetPasswordForm, request, user=user)
    if form.is_valid():
        actions.set_password(actor=request.user, user=user, password=form.cleaned_data["new_password1"])
        messages.success(request, _("The password has been changed."))
        return redirect("accounts:users")
    return form_page(request, form, title=_("Reset password"), intro=user.username)
