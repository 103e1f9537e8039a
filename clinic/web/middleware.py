import errno
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.utils import translation
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _

from clinic.errors import Conflict, translate
from clinic.web.errors import refusal
from clinic.web.forms import too_large
from ml.messages import InputError
from ml.tables import MAX_FILE_BYTES

FORM_BYTES = 2**20
Handler = Callable[[HttpRequest], HttpResponse]

CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self';"
    " frame-ancestors 'none'"
)


def language(get_response: Handler) -> Handler:
    """Chinese unless the user has switched: ward computers often report English whoever sits at them."""

    def middleware(request: HttpRequest) -> HttpResponse:
        chosen = request.COOKIES.get(settings.LANGUAGE_COOKIE_NAME)
        with translation.override(chosen if chosen in dict(settings.LANGUAGES) else settings.LANGUAGE_CODE):
            return get_response(request)

    return middleware


def private_pages(get_response: Handler) -> Handler:
    """Pages load nothing from elsewhere, and leave nothing in a shared computer's cache."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        add_never_cache_headers(response)
        return response

    return middleware


class RefusalMiddleware(MiddlewareMixin):
    """Turns what cannot be done into a message, so that views need no `try` of their own."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        # PostgreSQL cannot compare text that holds NUL.
        if "%00" in request.META.get("QUERY_STRING", ""):
            return refusal(request, _("The request is not valid."), 400)
        return None

    def process_view(self, request: HttpRequest, view: Callable[..., Any], *arguments: Any) -> HttpResponse | None:
        """Refuse an oversized upload before reading it. A view may set a larger `max_bytes`."""
        limit, length = getattr(view, "max_bytes", MAX_FILE_BYTES), request.META.get("CONTENT_LENGTH") or ""
        if length.isdecimal() and int(length) > limit + FORM_BYTES:
            return refusal(request, too_large(limit), 413)
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, InputError):
            return refusal(request, translate(error), 409 if isinstance(error, Conflict) else 422)
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            return refusal(request, _("The disk is full, so nothing was saved. Tell an administrator."), 507)
        if isinstance(error, OperationalError):
            message = _("The database is unavailable or its disk is full, so nothing was saved. Try again shortly.")
            return refusal(request, message, 503)
        return None
