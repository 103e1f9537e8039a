from datetime import date, datetime, time

from django.db.models import QuerySet
from django.utils.timezone import make_aware

from clinic.accounts.actions import authorise
from clinic.accounts.models import AuditEntry, User
from clinic.accounts.roles import Permission


def entries(
    *,
    actor: User,
    person: int | None = None,
    action: str = "",
    kind: str = "",
    number: int | None = None,
    since: date | None = None,
    until: date | None = None,
) -> QuerySet[AuditEntry]:
    """Newest first. `kind` and `number` are the two halves of a subject; both dates are included, in local time."""
    authorise(actor, Permission.ADMINISTER)
    conditions = {
        "actor": person,
        "action": action,
        **({"subject": f"{kind}:{number}"} if number else {"kind": kind}),
        "created__gte": since and make_aware(datetime.combine(since, time.min)),
        "created__lte": until and make_aware(datetime.combine(until, time.max)),
    }
    given = {name: value for name, value in conditions.items() if value}
    return AuditEntry.objects.filter(**given).order_by("-created", "-pk")
