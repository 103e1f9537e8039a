"""Error pages. They touch no database, so they also work when it is down."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext as _


def refusal(request: HttpRequest, message: str, status: int) -> HttpResponse:
    """htmx requests get plain text, which the page shows without disturbing what the user has entered."""
    if request.path.startswith("/api/v1/"):
        return JsonResponse({"error": message, "fields": {}}, status=status, json_dumps_params={"ensure_ascii": False})
    if request.headers.get("HX-Request"):
        return HttpResponse(message, status=status, content_type="text/plain; charset=utf-8")
    return HttpResponse(render_to_string("error.html", {"message": message, "status": status}), status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refusal(request, _("The request is not valid."), 400)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refusal(request, _("Your roles do not allow this. An administrator can change them."), 403)


def expired_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    return refusal(request, _("This page has expired. Reload it and try again."), 403)


def locked_out(request: HttpRequest, *_details: object) -> HttpResponse:
    return refusal(request, _("Too many wrong passwords. Try again in 15 minutes."), 429)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refusal(request, _("There is no such page."), 404)


def server_error(request: HttpRequest) -> HttpResponse:
    return refusal(request, _("Something went wrong on the server. Try again, or tell an administrator."), 500)
