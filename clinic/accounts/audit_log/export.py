import csv
import io
from collections.abc import Iterable, Iterator
from itertools import batched, chain
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from clinic.accounts.actions import audit
from clinic.accounts.audit_log import search
from clinic.accounts.audit_log.wording import Wording
from clinic.accounts.models import User
from clinic.spreadsheets.writer import inert
from ml.messages import InputError, gettext_noop

# Excel drops what follows, with little warning.
MAX_ROWS = 2**20 - 1
CHUNK_ROWS = 2000


def as_csv(*, actor: User, **filters: Any) -> Iterator[str]:
    """What `search.entries` finds, a piece at a time. The export is itself audited."""
    found = search.entries(actor=actor, **filters)
    if found[MAX_ROWS:].exists():
        raise InputError(gettext_noop("These entries are more than an Excel sheet holds. Choose fewer days."))
    # The entry for this export must not lengthen it.
    found = found.filter(created__lte=timezone.now())
    audit(actor, "export_audit", actor, **{name: str(value) for name, value in filters.items() if value})
    wording, zone = Wording(), timezone.get_current_timezone()
    stored = found.values_list("pk", "created", "actor", "action", "subject", "detail").iterator(CHUNK_ROWS)
    rows = (
        (pk, created.astimezone(zone).isoformat(" ", "seconds"), *wording.of(person, action, subject, detail))
        for pk, created, person, action, subject, detail in stored
    )
    header = ("#", _("Time"), _("Person"), _("Event"), _("Subject"), _("Details"))
    return chain(["\ufeff", _lines([header])], map(_lines, batched(rows, CHUNK_ROWS, strict=False)))


def _lines(rows: Iterable[Any]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(inert, row) for row in rows)
    return text.getvalue()
