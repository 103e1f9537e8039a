"""What a stranger can reach: signing in step by step, signing out, and creating the first account."""

from urllib.parse import urlencode

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views import i18n
from django.views.decorators.http import require_POST

from clinic.accounts import actions, second_factor, signing_in
from clinic.accounts.access import public
from clinic.accounts.forms import AccountForm, CodeForm, OwnPasswordForm, SignInForm
from clinic.accounts.models import User, people
from clinic.accounts.views import enrolling
from clinic.web.forms import bind, form_page, refusals_on

MAX_NEXT_LENGTH = 2000

set_language = public(i18n.set_language)


@public
def sign_in(request: HttpRequest) -> HttpResponse:
    if request.method == "GET" and request.user.is_authenticated:
        return HttpResponseRedirect(_destination(request))
    form = bind(SignInForm, request)
    if form.is_valid():
        with refusals_on(form):
            if user := signing_in.check_password(request, **form.cleaned_data):
                signing_in.begin(request, user)
                return _onward(request, user)
            form.add_error(None, _("The user name or password is wrong, or the account is disabled."))
    return form_page(request, form, "accounts/sign_in.html", has_accounts=people().exists())


@public
def continue_sign_in(request: HttpRequest) -> HttpResponse:
    user = signing_in.pending_user(request)
    if user is None:
        return _keeping_next(request, "accounts:sign_in")
    steps = {"code": _ask_for_code, "password": _ask_for_password, "enrol": _ask_to_enrol, None: _onward}
    return steps[signing_in.next_step(request, user)](request, user)


@public
@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    signing_in.sign_out(request)
    return redirect("accounts:sign_in")


@public
def session(request: HttpRequest) -> HttpResponse:
    """Tells an open page whose session the browser has, and for how long. A POST counts as activity."""
    return JsonResponse({"user": request.user.pk, "secondsLeft": getattr(request, "seconds_left", 0)})


@public
def first_admin(request: HttpRequest, token: str) -> HttpResponse:
    if not actions.is_first_admin_token(token):
        raise Http404
    form = bind(AccountForm, request)
    if form.is_valid():
        user = actions.create_first_admin(token=token, **form.account())
        signing_in.begin(request, user)
        return _onward(request, user)
    intro = _("This first account has every role. You can add colleagues and change roles afterwards.")
    return form_page(request, form, title=_("Create the administrator"), intro=intro)


def _ask_for_code(request: HttpRequest, user: User) -> HttpResponse:
    form = bind(CodeForm, request)
    if form.is_valid():
        with refusals_on(form):
            second_factor.verify(actor=user, code=form.cleaned_data["code"], address=signing_in.address_of(request))
            signing_in.note_progress(request, user, gave_code=True)
            return _onward(request, user)
    intro = _("Enter the six digits from your authenticator app, or one of your recovery codes.")
    return form_page(request, form, title=_("Second factor"), intro=intro, button=_("Sign in"))


def _ask_for_password(request: HttpRequest, user: User) -> HttpResponse:
    form = bind(OwnPasswordForm, request, user=user)
    if form.is_valid():
        actions.set_password(actor=user, user=user, password=form.cleaned_data["new_password1"])
        signing_in.note_progress(request, user)
        return _onward(request, user)
    temporary = _("An administrator set this password. Choose one that only you know.")
    intro = temporary if user.password_is_temporary else _("Your password has expired. Choose a new one.")
    return form_page(request, form, title=_("Change password"), intro=intro)


def _ask_to_enrol(request: HttpRequest, user: User) -> HttpResponse:
    form = bind(CodeForm, request)
    if form.is_valid():
        with refusals_on(form):
            codes = enrolling.enrol(request, user, form.cleaned_data["code"])
            signing_in.finish(request, user)
            return enrolling.codes_page(request, codes, _destination(request))
    return enrolling.enrol_page(request, user, form)


def _onward(request: HttpRequest, user: User) -> HttpResponse:
    if signing_in.next_step(request, user):
        return _keeping_next(request, "accounts:continue_sign_in")
    signing_in.finish(request, user)
    return HttpResponseRedirect(_destination(request))


def _keeping_next(request: HttpRequest, name: str) -> HttpResponse:
    return HttpResponseRedirect(f"{reverse(name)}?{urlencode({'next': _destination(request)})}")


def _destination(request: HttpRequest) -> str:
    wanted = request.GET.get("next", "")
    is_ours = wanted.startswith("/") and len(wanted) < MAX_NEXT_LENGTH and url_has_allowed_host_and_scheme(wanted, None)
    return wanted if is_ours else reverse("home:home")
