"""Cursor pagination. DRF's own counts an offset through ties, and a queue may hold 100,000 equally frequent items."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from rest_framework import serializers as s
from rest_framework.utils.urls import replace_query_param

from clinic.api.operations import Call
from clinic.api.shapes import Input


class Paging(Input):
    cursor = s.RegexField(r"^[0-9]{1,18}(_[0-9]{1,18})?$", required=False, help_text="From the last page's `next`.")
    limit = s.IntegerField(min_value=1, max_value=1000, default=50)


class Search(Paging):
    q = s.CharField(max_length=200, default="", allow_blank=True, help_text="As in the page's search box.")


@cache
def page_of(shape: type[s.Serializer]) -> type[s.Serializer]:
    fields = {"results": shape(many=True), "next": s.CharField(allow_null=True, help_text="Null on the last page.")}
    return type(f"{shape.__name__.removesuffix('Shape')}Page", (s.Serializer,), fields)


def paged(
    request: Call,
    rows: QuerySet,
    *ordering: str,
    shown: Callable[[list[Any]], Sequence[Any]] = list,
) -> dict[str, Any]:
    """`ordering` names one or two whole numbers, of which the last is unique. `shown` turns rows into results."""
    query = request.options
    if "cursor" in query:
        rows = rows.filter(_after(ordering, [int(part) for part in query["cursor"].split("_")]))
    found = list(rows.order_by(*ordering)[: query["limit"] + 1])
    following = None
    if len(found) > query["limit"]:
        found.pop()
        cursor = "_".join(str(getattr(found[-1], name.lstrip("-"))) for name in ordering)
        following = replace_query_param(request.build_absolute_uri(), "cursor", cursor)
    return {"results": shown(found), "next": following}


def _after(ordering: Sequence[str], position: Sequence[int]) -> Q:
    if len(ordering) != len(position):
        raise s.ValidationError({"cursor": [_("The request is not valid.")]})
    name, beyond = ordering[0].lstrip("-"), "lt" if ordering[0].startswith("-") else "gt"
    past = Q(**{f"{name}__{beyond}": position[0]})
    if len(ordering) == 1:
        return past
    # Written as a range, so that the index is entered at the cursor.
    return Q(**{f"{name}__{beyond}e": position[0]}) & (past | _after(ordering[1:], position[1:]))
