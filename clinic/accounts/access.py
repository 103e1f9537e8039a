"""Every URL is closed until its view is marked `requires(...)` or `public`."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails

from clinic.accounts.models import User
from clinic.accounts.roles import Permission


class Request(HttpRequest):
    """What a closed view receives."""

    user: User
    htmx: HtmxDetails


def requires[View: Callable[..., Any]](*any_of: Permission) -> Callable[[View], View]:
    def mark(view: View) -> View:
        vars(view)["open_to"] = set(any_of)
        return view

    return mark


def public[View: Callable[..., Any]](view: View) -> View:
    vars(view)["is_public"] = True
    return view


class AccessMiddleware(MiddlewareMixin):
    def process_view(self, request: Request, view: Callable[..., Any], *arguments: Any) -> HttpResponse | None:
        if getattr(view, "is_public", False):
            return None
        if not request.user.is_authenticated:
            if not request.htmx:
                return redirect_to_login(request.get_full_path())
            page = urlsplit(request.htmx.current_url or "/").path
            return HttpResponseClientRedirect(redirect_to_login(page)["Location"])
        if not request.user.permissions & getattr(view, "open_to", set()):
            raise PermissionDenied
        return None
