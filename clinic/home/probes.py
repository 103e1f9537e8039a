"""URLs for programs that watch the installation. None of them needs a session."""

import os

from django.conf import settings
from django.db import DatabaseError, InterfaceError
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4

from clinic.accounts.access import public
from clinic.home.metrics import exposition
from clinic.review.models import Track


@public
def live(request: HttpRequest) -> HttpResponse:
    return _plain("ok")


@public
def ready(request: HttpRequest) -> HttpResponse:
    """Workers and the broker do not count: review goes on without them, and jobs wait."""
    try:
        Track.objects.exists()
    except DatabaseError, InterfaceError:
        return _plain("The database does not answer.", 503)
    if not os.access(settings.DATA_DIR, os.W_OK):
        return _plain("The data folder cannot be written.", 503)
    return _plain("ok")


@public
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        raise Http404
    if not constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {settings.METRICS_TOKEN}"):
        refusal = _plain("Send XINGLIN_METRICS_TOKEN as a bearer token.", 401)
        refusal.headers["WWW-Authenticate"] = "Bearer"
        return refusal
    return HttpResponse(exposition(), content_type=CONTENT_TYPE_PLAIN_0_0_4)


def _plain(text: str, status: int = 200) -> HttpResponse:
    return HttpResponse(f"{text}\n", status=status, content_type="text/plain; charset=utf-8")
