"""Every refusal has one shape: a sentence, and the faults of each field."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from django.core.exceptions import BadRequest, PermissionDenied, SuspiciousOperation
from django.http import Http404
from django.utils.translation import gettext as _
from rest_framework import exceptions
from rest_framework.response import Response

from clinic.api.shapes import Unfinished
from clinic.api.waiting import NotYet, Stopped
from clinic.errors import Conflict, translate
from ml.messages import InputError

MAX_FAULTS = 20


class TooLarge(exceptions.APIException):
    status_code = 413


def refusal(message: str, status: int, fields: dict[str, str] | None = None, **headers: str) -> Response:
    return Response({"error": message, "fields": fields or {}}, status=status, headers=headers)


def as_response(error: Exception, context: Any) -> Response | None:
    match error:
        case NotYet():
            headers = {"Location": error.location, "Retry-After": "1"}
            return Response(Unfinished(error).data, status=202, headers=headers)
        case Stopped():
            return refusal(error.job.message or _("The job was cancelled."), 422, None, Location=error.location)
        case InputError():
            return refusal(translate(error), 409 if isinstance(error, Conflict) else 422)
        case exceptions.ValidationError():
            faults = dict(islice(_faults(error.detail), MAX_FAULTS))
            message = " ".join(f"{name}: {fault}" if name else fault for name, fault in faults.items())
            return refusal(message, 422, {name: fault for name, fault in faults.items() if name})
        case exceptions.NotAuthenticated() | exceptions.AuthenticationFailed():
            message = _("Send a valid token in the header “Authorization: Bearer TOKEN”. Get one at /api/tokens/.")
            return refusal(message, 401, None, **{"WWW-Authenticate": "Bearer"})
        case PermissionDenied() | exceptions.PermissionDenied():
            return refusal(_("Your roles do not allow this. An administrator can change them."), 403)
        case Http404():
            return refusal(_("There is nothing at this address, or it is not yours to see."), 404)
        case exceptions.Throttled():
            return refusal(str(error.detail), 429, None, **{"Retry-After": str(getattr(error, "wait", None) or 1)})
        case exceptions.APIException():
            return refusal(str(error.detail), error.status_code)
        case BadRequest() | SuspiciousOperation():
            return refusal(_("The request is not valid."), 400)
    return None


def _faults(detail: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    """Pairs such as ("columns.0.title", "This field is required.")."""
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _faults(inner, path if name in ("non_field_errors", "__all__") else (*path, str(name)))
    elif all(isinstance(fault, str) for fault in detail):
        yield ".".join(path), " ".join(detail)
    else:
        yield from _faults(dict(enumerate(detail)), path)
