"""The REST API."""

import os

# For each user, in each web process. A reviewer who never pauses makes about half as many.
API_REQUESTS_A_MINUTE = int(os.environ.get("XINGLIN_API_RATE", "12000"))

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["clinic.api.access.BearerToken"],
    "DEFAULT_PERMISSION_CLASSES": ["clinic.api.access.ByRole"],
    "DEFAULT_THROTTLE_CLASSES": ["clinic.api.access.RequestsAMinute"],
    "DEFAULT_PARSER_CLASSES": ["clinic.api.parsers.BoundedJSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "clinic.api.parsers.AlwaysJSON",
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_SCHEMA_CLASS": "clinic.api.schema.Schema",
    "EXCEPTION_HANDLER": "clinic.api.errors.as_response",
}
KNOX_TOKEN_MODEL = "knox.AuthToken"
REST_KNOX = {"AUTH_HEADER_PREFIX": "Bearer", "TOKEN_PREFIX": "xinglin_"}
SPECTACULAR_SETTINGS = {
    "TITLE": "Xinglin API",
    "VERSION": "1",
    "DESCRIPTION": (
        "Send a token from the API tokens page as `Authorization: Bearer TOKEN`. It has its owner's roles. "
        "Work that takes longer than `wait` seconds answers 202: GET the `Location` header until it answers otherwise. "
        "Messages are Chinese unless `Accept-Language` asks for English."
    ),
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "PATH_CONVERTER_OVERRIDES": {"id": {"type": "integer", "minimum": 1}},
    "COMPONENT_SPLIT_REQUEST": True,
    "SORT_OPERATIONS": False,
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    # Choices stay beside their field, since many fields share a name such as `status`.
    "POSTPROCESSING_HOOKS": [],
}
