from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from clinic.jobs.models import request_started
from clinic.web.middleware import Handler


def note_request_start(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        token = request_started.set(timezone.now())
        try:
            return get_response(request)
        finally:
            request_started.reset(token)

    return middleware
