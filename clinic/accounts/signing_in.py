"""From a password to a session. Until the last step the browser is a stranger, so no page needs a check of its own."""

import time
from datetime import timedelta
from ipaddress import ip_address
from typing import cast

from django.conf import settings
from django.contrib.auth import authenticate, login, logout
from django.http import HttpRequest

from clinic.accounts.actions import audit, system_user
from clinic.accounts.models import User, people

PENDING = "signing_in"
PENDING_SECONDS = 600
# Local and directory accounts are loaded alike, once they have signed in.
BACKEND = "django.contrib.auth.backends.ModelBackend"


def address_of(request: HttpRequest) -> str:
    """Behind a trusted proxy, the address that the proxy added."""
    forwarded = request.headers.get("X-Forwarded-For", "") if settings.SECURE_PROXY_SSL_HEADER else ""
    try:
        return str(ip_address(forwarded.rpartition(",")[2].strip().partition("%")[0]))
    except ValueError:
        return request.META.get("REMOTE_ADDR", "")


def check_password(request: HttpRequest, username: str, password: str) -> User | None:
    """A wrong password counts towards lockout and is audited. A name that is nobody's is not written down."""
    user = cast(User | None, authenticate(request, username=username, password=password))
    # django-axes counts nothing while an account is locked, and neither do we.
    if user is None and getattr(request, "axes_failures_since_start", None):
        named = people().filter(username__iexact=username).first()
        actor = named or system_user()
        detail = {"address": address_of(request)} | ({} if named else {"unknown_name": True})
        audit(actor, "sign_in_failed", actor, **detail)
        if getattr(request, "axes_locked_out", False):
            audit(actor, "locked_out", actor, **detail)
    return user


def begin(request: HttpRequest, user: User) -> None:
    """Her password was right."""
    sign_out(request)
    request.session[PENDING] = {"user": user.pk, "until": time.time() + PENDING_SECONDS, "gave_code": False}
    note_progress(request, user)


def note_progress(request: HttpRequest, user: User, **progress: bool) -> None:
    request.session[PENDING] |= {"password": user.get_session_auth_hash(), **progress}


def pending_user(request: HttpRequest) -> User | None:
    """Who is part of the way in, unless she took too long, was disabled, or had her password reset since."""
    pending = request.session.get(PENDING)
    if not pending or time.time() > pending["until"]:
        return None
    user = people().filter(pk=pending["user"], is_active=True).first()
    return user if user and user.get_session_auth_hash() == pending["password"] else None


def next_step(request: HttpRequest, user: User) -> str | None:
    if user.has_second_factor and not request.session[PENDING]["gave_code"]:
        return "code"
    if user.must_change_password:
        return "password"
    if user.must_have_second_factor and not user.has_second_factor:
        return "enrol"
    return None


def finish(request: HttpRequest, user: User) -> None:
    del request.session[PENDING]
    login(request, user, backend=BACKEND)
    # A fixed moment, which activity does not move.
    request.session.set_expiry(timedelta(seconds=settings.SESSION_COOKIE_AGE))
    request.session.clear_expired()
    audit(user, "sign_in", user, address=address_of(request), second_factor=user.has_second_factor)


def sign_out(request: HttpRequest) -> None:
    if request.user.is_authenticated:
        audit(request.user, "sign_out", request.user)
    logout(request)
