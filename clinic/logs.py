"""One JSON object a line, made only of what cannot be patient text: the code's own words, and numbers.

Libraries log paths, headers and exception messages, any of which may quote a record or a one-time link. So nothing is
filtered out of a message; instead, nothing gets in unless it is known to be safe.
"""

import inspect
import json
import logging
import re
import sys
import threading
import traceback
from datetime import UTC, datetime
from typing import Any

from billiard.einfo import ExceptionWithTraceback
from django.http import HttpRequest

WITHHELD = "[withheld]"
METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[-#0 +]*\d*(?:\.\d+)?[a-zA-Z]")
NUMBER_FIELDS = ("status_code", "milliseconds", "user_id")


def route_of(request: HttpRequest) -> dict[str, str]:
    """What may be said about a request. Its path may hold a secret, and a client can invent a method."""
    route = request.resolver_match.view_name if request.resolver_match else "other"
    return {"route": route, "method": request.method if request.method in METHODS else "other"}


class DiscreetFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "process": record.process,
            "source": f"{record.module}:{record.lineno}",
            "message": _message(record),
        }
        if isinstance(request := getattr(record, "request", None), HttpRequest):
            line |= route_of(request)
        line |= {name: value for name in NUMBER_FIELDS if isinstance(value := getattr(record, name, None), int)}
        if record.exc_info and (error := record.exc_info[1]):
            # Celery wraps a task's exception.
            line["errors"] = _errors(error.exc if isinstance(error, ExceptionWithTraceback) else error)
        return json.dumps(line)


def capture_stray_output() -> None:
    """Python would print warnings and uncaught exceptions with their messages."""
    logger = logging.getLogger("clinic")
    logging.captureWarnings(True)
    sys.excepthook = lambda _kind, error, _frames: logger.critical("The process failed.", exc_info=error)
    threading.excepthook = lambda failure: logger.error("A thread failed.", exc_info=failure.exc_value)
    sys.unraisablehook = lambda failure: logger.error("A clean-up failed.", exc_info=failure.exc_value)


def _message(record: logging.LogRecord) -> str:
    if not _is_literal(record.msg):
        return WITHHELD
    arguments = iter(record.args if isinstance(record.args, tuple) else ())
    return PLACEHOLDER.sub(lambda _: _argument(next(arguments, None)), str(record.msg)).strip()


def _argument(value: object) -> str:
    if isinstance(value, BaseException):
        return type(value).__qualname__
    return str(value) if type(value) in (int, float, bool) else WITHHELD


def _is_literal(message: object) -> bool:
    """Whether this very string is written in the code that is logging it, and so was not built from data."""
    frame = inspect.currentframe()
    while frame and isinstance(message, str):
        named = (value for name, value in list(frame.f_globals.items()) if name.isupper())
        if any(message is constant for constant in (*frame.f_code.co_consts, *named)):
            return True
        frame = frame.f_back
    return False


def _errors(error: BaseException | None) -> list[dict[str, Any]]:
    """The exception and its causes: what kind and where, but not their messages."""
    chain: list[BaseException] = []
    while error and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    return [
        {
            "type": type(link).__qualname__,
            **({"errno": link.errno} if isinstance(link, OSError) and isinstance(link.errno, int) else {}),
            "stack": [f"{at.filename}:{at.lineno} in {at.name}" for at in traceback.extract_tb(link.__traceback__)],
        }
        for link in chain
    ]
