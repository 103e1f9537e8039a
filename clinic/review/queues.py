"""Questions about a track's queue: what waits for whom, and how much is settled."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count, Q, QuerySet, Sum
from django.utils import timezone

from clinic.accounts.models import User
from clinic.review.models import Decision, Item, State, Track
from clinic.review.models.items import SETTLED_STATES


def open_to(user: User, track: Track) -> QuerySet[Item]:
    """The queue, less what she has passed to colleagues or given an opinion on."""
    items = track.items.filter(queued=True).exclude(asked_by=user)
    if not track.double_review:
        return items
    return items.exclude(
        Q(state__in=[State.SECOND_OPINION, State.DISPUTED], decision__user=user)
        | Q(state=State.DISPUTED, decision__previous__user=user)
    )


@dataclass(frozen=True)
class Remaining:
    """Why a doctor's empty queue may not mean that the work is done."""

    held_by_colleagues: int
    needs_colleagues: int
    unanswered: int


def remaining(user: User, track: Track) -> Remaining:
    hers = open_to(user, track)
    return Remaining(
        held_by_colleagues=hers.filter(claimed_until__gte=timezone.now()).exclude(claimed_by=user).count(),
        needs_colleagues=track.items.filter(queued=True).count() - hers.count(),
        unanswered=track.items.filter(state=State.WAITING, occurrences__gt=0).count(),
    )


def last_batch(user: User, track: Track) -> Decision | None:
    """A decision from the latest step of hers that can still be undone."""
    recent = Decision.objects.filter(user=user, kind__in=[Decision.Kind.ANSWER, Decision.Kind.WRONG_SPLIT])
    # Looking at a bounded window keeps this quick for a doctor with years of decisions.
    for decision in recent.select_related("item").order_by("-pk").filter(undo=None)[:5]:
        if decision.item.track_id == track.pk and decision.item.decision_id == decision.pk:
            return decision
    return None


class Coverage:
    """Occurrences by state, from rows of (state, distinct items, occurrences)."""

    def __init__(self, rows: Iterable[tuple[str, int, int]]) -> None:
        self.items: Counter[str] = Counter()
        self.occurrences: Counter[str] = Counter()
        for state, items, occurrences in rows:
            self.items[state] += items
            self.occurrences[state] += occurrences
        self.total = self.occurrences.total()

    @property
    def settled(self) -> float:
        return sum(self.occurrences[state] for state in SETTLED_STATES) / (self.total or 1)

    @property
    def unsettled_items(self) -> int:
        return sum(count for state, count in self.items.items() if state not in SETTLED_STATES)

    @property
    def segments(self) -> list[tuple[State, float]]:
        counts = {
            State.EXACT: self.occurrences[State.EXACT],
            State.CONFIRMED: self.occurrences[State.CONFIRMED],
            State.MACHINE: self.occurrences[State.MACHINE] + self.occurrences[State.SPOT_CHECK],
        }
        counts[State.FLAGGED] = self.total - sum(counts.values())
        return [(state, count / self.total) for state, count in counts.items() if count]


def coverage(track: Track) -> Coverage:
    occurring = track.items.filter(occurrences__gt=0)
    return Coverage(occurring.values_list("state").annotate(Count("state"), Sum("occurrences")))
