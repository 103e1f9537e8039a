from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest

MAX_PAGE = 10**6


@dataclass(frozen=True)
class Page:
    rows: list[Any]
    number: int
    has_next: bool


def paginate(request: HttpRequest, rows: QuerySet, size: int = 50) -> Page:
    """A page without a total, because counting a million filtered rows costs more than showing fifty."""
    number = max(1, min(query_number(request, "page") or 1, MAX_PAGE))
    found = list(rows[(number - 1) * size : number * size + 1])
    return Page(found[:size], number, len(found) > size)


def query_number(request: HttpRequest, name: str) -> int | None:
    value = request.GET.get(name, "")
    return int(value) if value.isdecimal() and len(value) < 18 else None


def query_text(request: HttpRequest, name: str = "q") -> str:
    return request.GET.get(name, "").strip()[:200]
