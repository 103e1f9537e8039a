"""Reading a request's body, within limits."""

import json
import math
import re
from typing import IO, Any

from django.utils.translation import gettext as _
from rest_framework.exceptions import ParseError
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import JSONParser

MAX_JSON_BYTES = 4 * 2**20
MAX_DEPTH = 10
# Neither database can store these.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


class BoundedJSONParser(JSONParser):
    def parse(self, stream: IO[bytes], media_type: str | None = None, parser_context: Any = None) -> Any:
        return read_json(stream.read(MAX_JSON_BYTES))


def read_json(text: bytes | str) -> Any:
    try:
        value = json.loads(text.decode("utf-8-sig") if isinstance(text, bytes) else text)
    except RecursionError:
        raise _too_deep() from None
    except json.JSONDecodeError as error:
        message = _("This is not valid JSON. The fault is at character %(position)s.")
        raise ParseError(message % {"position": error.pos + 1}) from None
    except ValueError:
        raise ParseError(_("The JSON is not in UTF-8, or holds a number that is too large.")) from None
    _check(value, 1)
    return value


def _check(value: Any, depth: int) -> None:
    if isinstance(value, dict | list):
        if depth > MAX_DEPTH:
            raise _too_deep()
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            _check(part, depth + 1)
    elif isinstance(value, str) and _UNSTORABLE.search(value):
        raise ParseError(_("The JSON holds a NUL character or half of a surrogate pair."))
    elif isinstance(value, float) and not math.isfinite(value):
        raise ParseError(_("The JSON holds NaN or an infinite number."))


def _too_deep() -> ParseError:
    return ParseError(_("The JSON is nested more than %(limit)s deep.") % {"limit": MAX_DEPTH})


class AlwaysJSON(DefaultContentNegotiation):
    """A client that asks for a file by its media type still gets the file, and any refusal as JSON."""

    def select_renderer(self, request: Any, renderers: Any, format_suffix: str | None = None) -> tuple[Any, str]:
        return renderers[0], renderers[0].media_type
