"""Refusals that actions raise and pages show."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext

from ml.messages import InputError


class Conflict(InputError):
    """The form was drawn before somebody else changed the thing. Pages answer 409."""


def as_json(error: InputError) -> dict[str, Any]:
    return {"template": error.template, "values": error.values}


def translate(error: InputError | Mapping[str, Any]) -> str:
    stored = as_json(error) if isinstance(error, InputError) else error
    return gettext(stored["template"]) % stored["values"]
