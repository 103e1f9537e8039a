"""The pages that set up an authenticator app, during sign-in or from the account page."""

import secrets

import segno
from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from clinic.accounts import second_factor
from clinic.accounts.models import User
from clinic.web.forms import form_page

NEW_KEY = "new_second_factor"


def enrol_page(request: HttpRequest, user: User, form: forms.Form) -> HttpResponse:
    key = _offered_key(request)
    picture = segno.make(second_factor.key_for_scanning(user, key)).svg_data_uri(scale=4, light="#fff")
    return form_page(request, form, "accounts/enrol.html", picture=picture, key=second_factor.key_for_typing(key))


def enrol(request: HttpRequest, user: User, code: str) -> list[str]:
    codes = second_factor.enrol(actor=user, key=_offered_key(request), code=code)
    del request.session[NEW_KEY]
    return codes


def codes_page(request: HttpRequest, codes: list[str], onward: str) -> HttpResponse:
    return render(request, "accounts/recovery_codes.html", {"codes": codes, "onward": onward})


def _offered_key(request: HttpRequest) -> str:
    return request.session.setdefault(NEW_KEY, secrets.token_hex(20))
