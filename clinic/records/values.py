"""What each distinct wording of an upload currently stands for. Pages and exports both read it from here."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db.models import Case, F, QuerySet, When
from django.utils.translation import gettext_lazy as _

from clinic.accounts.models import User
from clinic.bulk import Among
from clinic.review.models import AnswerLabel, Decision, Item, State
from clinic.review.models.items import SETTLED_STATES

STATUS_NAMES = {
    State.EXACT: State.EXACT.label,
    State.CONFIRMED: State.CONFIRMED.label,
    State.MACHINE: State.MACHINE.label,
    State.FLAGGED: State.FLAGGED.label,
    "none": _("No standard term"),
    "machine_none": _("No standard term (machine only)"),
    "split": Decision.Kind.WRONG_SPLIT.label,
}


class Standard(NamedTuple):
    term: str
    code: str


@dataclass(frozen=True, slots=True)
class Value:
    """`terms` are safe to count. While an item is pending they are empty, and the machine's guess is `suggested`."""

    track: int
    text: str
    status: str
    terms: tuple[Standard, ...]
    suggested: tuple[Standard, ...]
    confidence: float | None
    decided_by: User | None
    decided_at: datetime | None
    note: str

    @property
    def status_name(self) -> str:
        return str(STATUS_NAMES[self.status])


def values_of(items: QuerySet[Item]) -> dict[int, Value]:
    """By item id, in a fixed number of queries."""
    # The same rule as `Item.current_answer`, for many rows at once.
    items = items.annotate(current=Case(When(state=State.CONFIRMED, then="decision__answer"), default=F("suggestion")))
    labels: dict[int, list[Standard]] = defaultdict(list)
    rows = list(
        items.values(
            "pk", "track", "text", "state", "current", "suggestion__output__confidence",
            "decision__kind", "decision__user", "decision__created", "decision__note",
        )
    )  # fmt: skip
    links = AnswerLabel.objects.filter(Among("answer", (row["current"] for row in rows)))
    for answer, term, code in links.values_list("answer", "label__term", "label__code"):
        labels[answer].append(Standard(term, code))
    users = User.objects.in_bulk({row["decision__user"] for row in rows})

    values = {}
    for row in rows:
        terms = tuple(labels.get(row["current"], ()))
        settled, confirmed = row["state"] in SETTLED_STATES, row["state"] == State.CONFIRMED
        values[row["pk"]] = Value(
            track=row["track"],
            text=row["text"],
            status=status_of(row["state"], row["decision__kind"], bool(terms)),
            terms=terms if settled else (),
            suggested=() if settled else terms,
            confidence=None if confirmed else row["suggestion__output__confidence"],
            decided_by=users[row["decision__user"]] if confirmed else None,
            decided_at=row["decision__created"] if confirmed else None,
            note=row["decision__note"] if confirmed else "",
        )
    return values


def term_frequencies(counted: Iterable[tuple[Value, int]]) -> dict[int, Counter[Standard]]:
    """Per track, the occurrences of each standard term, in whatever wording."""
    frequencies: dict[int, Counter[Standard]] = defaultdict(Counter)
    for value, count in counted:
        for term in value.terms:
            frequencies[value.track][term] += count
    return frequencies


def status_of(state: str, decision_kind: str | None, has_terms: bool) -> str:
    if state not in SETTLED_STATES:
        return State.FLAGGED
    if state == State.CONFIRMED:
        return "split" if decision_kind == Decision.Kind.WRONG_SPLIT else state if has_terms else "none"
    if state == State.EXACT:
        return state
    return State.MACHINE if has_terms else "machine_none"
