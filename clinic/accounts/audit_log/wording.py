"""An entry in the reader's language."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from clinic.accounts.audit_log.labels import ACTIONS, DETAILS, KINDS
from clinic.accounts.models import SYSTEM_USERNAME, User
from clinic.accounts.roles import Role


class Words(NamedTuple):
    person: str
    action: str
    subject: str
    detail: str


def names_of_users() -> dict[int, str]:
    """With the user name, since two people can share a name."""
    users = User.objects.only("username", "name").order_by("username")
    return {
        user.pk: f"{user} ({user.username})" if user.name and user.username != SYSTEM_USERNAME else str(user)
        for user in users
    }


class Wording:
    """Translates every label once: an export is long, and is still being sent after its request's language is gone."""

    def __init__(self) -> None:
        self.users = names_of_users()
        self.actions, self.kinds, self.details, self.roles = (
            {name: str(label) for name, label in labels.items()}
            for labels in (ACTIONS, KINDS, DETAILS, dict(Role.choices))
        )
        self.booleans = {True: _("Yes"), False: _("No")}

    def of(self, actor_id: int, action: str, subject: str, detail: Mapping[str, Any]) -> Words:
        kind, _colon, number = subject.partition(":")
        name = self.users.get(int(number), "") if kind == "accounts.user" else ""
        return Words(
            self.users.get(actor_id, f"#{actor_id}"),
            self.actions.get(action, action),
            f"{self.kinds.get(kind, kind)} #{number} {name}".rstrip(),
            " · ".join(f"{self.details.get(key, key)}: {self._value(key, value)}" for key, value in detail.items()),
        )

    def _value(self, key: str, value: Any) -> str:
        if isinstance(value, bool):
            return self.booleans[value]
        if isinstance(value, list):
            return ", ".join(self._value(key, each) for each in value) or "–"
        if key.startswith("roles"):
            return self.roles.get(value, str(value))
        return "–" if value in (None, "") else str(value)
