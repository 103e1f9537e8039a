from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers as s

from clinic.accounts.roles import Permission
from clinic.api.operations import Call, operation
from clinic.api.shapes import Input, Person, ShortList
from clinic.records import holdings
from clinic.records.models import Holding

OWNERS = (Permission.UPLOAD, Permission.REVIEW)
KINDS = {"kind": holdings.kinds()}


class Sharing(s.Serializer):
    shared_with = Person(many=True)
    possible_readers = Person(many=True)


class Readers(Input):
    usernames = ShortList(child=s.CharField(max_length=150), max_length=1000)


@operation(*OWNERS, returns=Sharing, choices=KINDS)
def sharing(request: Call, kind: str, holding_id: int) -> dict[str, Any]:
    """Say whom an upload of yours is shared with, and whom it can be.

    `kind` is `records` for an upload of records, `staging` or `simplify` for a source, and `cases` for a corpus.
    """
    return _sharing(holdings.owned(request.user, kind, holding_id))


@operation(*OWNERS, body=Readers, returns=Sharing, choices=KINDS)
def share(request: Call, kind: str, holding_id: int) -> dict[str, Any]:
    """Replace the people whom an upload of yours is shared with.

    They can read and download it as you can, with patients' names and numbers. Only you can change it.
    """
    holding, names = holdings.owned(request.user, kind, holding_id), set(request.values["usernames"])
    users = list(holdings.possible_readers(holding).filter(username__in=names))
    if len(users) < len(names):
        raise s.ValidationError(_("Share it only with active colleagues whose role opens this kind of upload."))
    holdings.share(actor=request.user, holding=holding, users=users)
    return _sharing(holding)


def _sharing(holding: Holding) -> dict[str, Any]:
    return {"shared_with": holding.shared_with.order_by("pk"), "possible_readers": holdings.possible_readers(holding)}
