"""Counting and timing requests. `serve` gives gunicorn's processes one folder in which their counts add up."""

import logging
import time

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.core.exceptions import MiddlewareNotUsed
from django.http import HttpRequest, HttpResponse
from prometheus_client import CollectorRegistry, Counter, Histogram

from clinic.logs import route_of
from clinic.web.middleware import Handler

logger = logging.getLogger("clinic.requests")

THIS_PROCESS = CollectorRegistry()
REQUESTS = Counter("xinglin_requests", "Requests answered", ["route", "method", "status"], registry=THIS_PROCESS)
SECONDS = Histogram(
    "xinglin_request_seconds",
    "Time until the response began",
    ["route"],
    buckets=(0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30),
    registry=THIS_PROCESS,
)


def measure_requests(get_response: Handler) -> Handler:
    if not (settings.METRICS_TOKEN or settings.LOG_REQUESTS):
        raise MiddlewareNotUsed

    def middleware(request: HttpRequest) -> HttpResponse:
        started = time.perf_counter()
        response = get_response(request)
        seconds, labels = time.perf_counter() - started, route_of(request)
        REQUESTS.labels(**labels, status=response.status_code).inc()
        SECONDS.labels(labels["route"]).observe(seconds)
        if settings.LOG_REQUESTS:
            numbers = {"status_code": response.status_code, "milliseconds": round(1000 * seconds)}
            logger.info("Request", extra={"request": request, "user_id": _user_id(request), **numbers})
        return response

    return middleware


def _user_id(request: HttpRequest) -> int | None:
    """Only from a session that the request has already read, so that logging never needs the database."""
    signed_in = getattr(getattr(request, "session", None), "_session_cache", {}).get(SESSION_KEY)
    return int(signed_in) if signed_in else None
