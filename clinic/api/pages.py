"""The two pages about the API, for people who are signed in."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from clinic.accounts.access import Request, requires
from clinic.accounts.roles import Permission
from clinic.api.schema import openapi
from clinic.api.tokens import create_token, revoke_token, tokens_of
from clinic.web.forms import bind, form_page, refusals_on

everyone = requires(Permission.SIGNED_IN)


class TokenForm(forms.Form):
    name = forms.CharField(label=_("What it is for"), max_length=60)
    days = forms.IntegerField(label=_("Days until it expires"), min_value=1, max_value=365, initial=90)


@everyone
def tokens(request: Request) -> HttpResponse:
    """A new secret is shown in the reply itself, since a redirect would have to store it."""
    form, secret = bind(TokenForm, request), None
    if form.is_valid():
        with refusals_on(form):
            secret = create_token(actor=request.user, **form.cleaned_data)
            form = TokenForm()
    return form_page(request, form, "api/tokens.html", secret=secret, tokens=tokens_of(request.user).order_by("-pk"))


@everyone
@require_POST
def revoke(request: Request, token_id: int) -> HttpResponse:
    revoke_token(actor=request.user, token=get_object_or_404(tokens_of(request.user), pk=token_id))
    messages.success(request, _("The token has been revoked."))
    return redirect("api:tokens")


@everyone
def docs(request: Request) -> HttpResponse:
    return render(request, "api/docs.html", {"schema": openapi()})
