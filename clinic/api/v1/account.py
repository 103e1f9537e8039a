from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse
from rest_framework import serializers as s
from rest_framework.response import Response

from clinic.accounts.roles import Permission, Role
from clinic.api.operations import Call, operation
from clinic.api.schema import openapi


class Caller(s.Serializer):
    username = s.CharField(source="user.username")
    name = s.CharField(source="user.name")
    roles = s.ListField(child=s.ChoiceField(Role.values), source="user.roles")
    token_expires = s.DateTimeField(source="auth.expiry")


@operation(Permission.SIGNED_IN, returns=Caller)
def me(request: Call) -> Any:
    """Say whose token this is, and when it expires."""
    return request


@operation(Permission.SIGNED_IN, returns=OpenApiResponse(OpenApiTypes.OBJECT, "OpenAPI 3.0."))
def schema(request: Call) -> Response:
    """Get this schema."""
    return Response(openapi())
