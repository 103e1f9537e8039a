"""Signing out a session that nobody is using. static/idle.js clears the screen when that happens."""

import time
from typing import Any

from django.conf import settings
from django.contrib.auth import logout
from django.http import HttpRequest, HttpResponse

from clinic.accounts.actions import audit
from clinic.web.middleware import Handler

LAST_ACTIVE = "last_active"


def start_clock(request: HttpRequest, **signal: Any) -> None:
    request.session[LAST_ACTIVE] = time.time()
    _tell_page(request, idle=0)


def sign_out_when_idle(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        if LAST_ACTIVE in request.session:
            _check(request, idle=time.time() - request.session[LAST_ACTIVE])
        return get_response(request)

    return middleware


def _check(request: HttpRequest, idle: float) -> None:
    if idle >= settings.IDLE_SECONDS:
        if request.user.is_authenticated:
            audit(request.user, "idle_sign_out", request.user)
        logout(request)
    elif idle >= _note_every() and _is_by_a_person(request):
        start_clock(request)
    else:
        _tell_page(request, idle)


def _note_every() -> float:
    """Activity is written this seldom, in seconds, so that nearly all requests only read the session."""
    return min(30, settings.IDLE_SECONDS / 10)


def _tell_page(request: HttpRequest, idle: float) -> None:
    left = min(settings.IDLE_SECONDS - idle, request.session.get_expiry_age())
    vars(request).update(seconds_left=left, note_every=_note_every())


def _is_by_a_person(request: HttpRequest) -> bool:
    """Pages poll with htmx, and reload themselves when a job ends. They report keys and clicks with a POST."""
    by_page = "HX-Request" in request.headers or request.headers.get("Cache-Control") == "max-age=0"
    return request.method == "POST" or not by_page
