"""The OpenAPI schema, made from what each operation declares."""

from functools import cache
from typing import Any

from django.utils import translation
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema

from clinic.accounts.roles import GRANTS, Permission


@cache
def openapi() -> dict[str, Any]:
    with translation.override("en"):
        return SchemaGenerator().get_schema(public=True)


class Schema(AutoSchema):
    """An operation's docstring gives its summary and description, which ends with the roles that it is open to."""

    def get_summary(self) -> str:
        return super().get_description().partition("\n\n")[0].rstrip(".")

    def get_description(self) -> str:  # type: ignore[override]
        open_to = getattr(self.view, self.method.lower()).open_to
        roles = [role for role, granted in GRANTS.items() if open_to & {*granted, Permission.SIGNED_IN}]
        details = super().get_description().partition("\n\n")[2]
        return f"{details}\n\nRoles: {', '.join(roles)}.".strip()

    def _map_basic_serializer(self, serializer: Any, direction: Any) -> Any:
        schema = super()._map_basic_serializer(serializer, direction)
        return {**schema, "additionalProperties": False} if direction == "request" else schema


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = "clinic.api.access.BearerToken"
    name = "token"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
