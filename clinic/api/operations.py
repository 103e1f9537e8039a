"""An operation is a function. One decorator guards it, reads its input, shapes its reply and documents all three."""

import time
from collections.abc import Callable, Collection, Mapping
from functools import wraps
from typing import Any

from django.http import Http404, HttpRequest, HttpResponseBase
from django.urls import URLPattern, path, register_converter
from django.urls.converters import IntConverter
from django.utils import translation
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema
from rest_framework import serializers as s
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from clinic.accounts.access import public
from clinic.accounts.models import User
from clinic.accounts.roles import Permission
from clinic.api.errors import TooLarge
from clinic.api.parsers import MAX_JSON_BYTES, BoundedJSONParser
from clinic.api.shapes import Input, Refusal, Unfinished
from clinic.web.errors import refusal
from clinic.web.middleware import FORM_BYTES
from ml.formats.limits import MAX_FILE_BYTES, MEGABYTE

FILE = OpenApiResponse(OpenApiTypes.BINARY, "The file.")
Shape = type[s.Serializer]


class Call(Request):
    """What an operation receives."""

    user: User
    # The checked body and query string.
    values: dict[str, Any]
    options: dict[str, Any]
    # On the monotonic clock: when to stop waiting for a job.
    deadline: float

    def given(self, *names: str) -> dict[str, Any]:
        return {name: self.options[name] for name in names if name in self.options}


class Waiting(Input):
    wait = s.FloatField(min_value=0, max_value=60, default=10, help_text="Seconds to wait before answering 202.")


def operation(
    *open_to: Permission,
    body: type[Input] | None = None,
    query: type[Input] = Input,
    returns: Shape | OpenApiResponse | None = None,
    status: int = 200,
    choices: Mapping[str, Collection[str]] = {},
    max_file_bytes: int = MAX_FILE_BYTES,
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """The function returns what `returns` describes, or a response of its own. With no `returns` it answers 204.

    `choices` has the values that a word in the path may take.
    """

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        takes_files = bool(body) and any(isinstance(field, s.FileField) for field in _fields(body))
        parsers = [MultiPartParser()] if takes_files else []
        if not any(isinstance(field, s.FileField) and field.required for field in _fields(body)):
            parsers.append(BoundedJSONParser())  # type: ignore[arg-type]

        @wraps(function)
        def handler(view: APIView, request: Call, **ids: Any) -> HttpResponseBase:
            if any(ids[name] not in allowed for name, allowed in choices.items()):
                raise Http404
            is_multipart = takes_files and request.content_type.startswith("multipart/")
            _check_length(request, max_file_bytes + FORM_BYTES if is_multipart else MAX_JSON_BYTES)
            request.parsers = parsers
            request.options = _valid(query, request.query_params.dict())
            request.values = _valid(body or Input, request.data, partial=request.method == "PATCH")
            request.deadline = time.monotonic() + request.options.get("wait", 0)
            result = function(request, **ids)
            if isinstance(result, HttpResponseBase):
                return result
            return Response(returns(result).data, status) if isinstance(returns, type) else Response(status=204)

        success = (status, "*/*") if isinstance(returns, OpenApiResponse) else status if returns else 204
        responses: dict[Any, Any] = {success: returns}
        if issubclass(query, Waiting):
            responses[202] = Unfinished
        words = [OpenApiParameter(name, str, "path", enum=list(allowed)) for name, allowed in choices.items()]
        document = extend_schema(
            operation_id=function.__name__,
            tags=[function.__module__.split(".")[3]],
            parameters=[*words, *([query] if _fields(query) else [])],
            request={parser.media_type: body for parser in parsers} if body else None,
            responses={**responses, "4XX": Refusal},
        )
        vars(handler)["open_to"] = set(open_to)
        return document(handler)

    return decorate


def _fields(shape: type[Input] | None) -> list[s.Field]:
    return list(shape().get_fields().values()) if shape else []


def _valid(shape: type[Input], data: Any, partial: bool = False) -> dict[str, Any]:
    given = shape(data=data, partial=partial)
    given.is_valid(raise_exception=True)
    return given.validated_data


def _check_length(request: Request, limit: int) -> None:
    length = request.META.get("CONTENT_LENGTH") or ""
    if length.isdecimal() and int(length) > limit:
        raise TooLarge(_("The request is larger than %(limit)s MB. Split it up.") % {"limit": limit // MEGABYTE})
    if not length and "Transfer-Encoding" in request.headers:
        # Django would read such a body as empty.
        raise s.ValidationError(_("Send a Content-Length header: a chunked body cannot be read."))


class Endpoint(APIView):
    def initialize_request(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Call:
        context = self.get_parser_context(request)
        return Call(request, [], self.get_authenticators(), self.get_content_negotiator(), context)

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        # Whatever charset the client names, which may not be a text encoding at all.
        request.encoding = "utf-8"
        with translation.override(translation.get_language_from_request(request)):
            response = super().dispatch(request, *args, **kwargs)
            return response.render() if isinstance(response, Response) else response


class Id(IntConverter):
    """Short enough for any database's integers."""

    regex = "[0-9]{1,18}"


register_converter(Id, "id")


def route(pattern: str, **operations: Callable[..., Any]) -> URLPattern:
    """The URL takes the name of its first operation."""
    name = next(iter(operations.values())).__name__
    # `public` only to the middleware that guards pages by session. `ByRole` guards it by token.
    view = public(type(name, (Endpoint,), operations).as_view())  # type: ignore[attr-defined]
    # Each operation refuses an oversized body itself, in JSON.
    view.max_bytes = float("inf")
    return path(pattern, view, name=name)


@public
@csrf_exempt
def nothing_here(request: HttpRequest, rest: str) -> HttpResponseBase:
    """Not the pages' 404, and no redirect for a missing slash, which would turn a POST into a GET."""
    with translation.override(translation.get_language_from_request(request)):
        message = _("There is no such operation. Addresses end with a slash, and /api/docs/ lists them.")
    return refusal(request, message, 404)
