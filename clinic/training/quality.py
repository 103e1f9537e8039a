"""How a track's model and its reviewers are doing."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date

from django.db.models import Count, Q, QuerySet
from django.db.models.functions import TruncDate

from clinic.accounts.models import User
from clinic.review.models import Decision, State, Track
from ml import agreement

# Kappa's table grows with the square of the distinct answers, so it is taken over the latest items.
KAPPA_ITEMS = 1000


@dataclass(frozen=True)
class Share:
    part: int
    whole: int

    @property
    def share(self) -> float | None:
        return self.part / self.whole if self.whole else None


def _on_suggestions(track: Track) -> QuerySet[Decision]:
    return Decision.objects.filter(item__track=track, undo=None, corrected__isnull=False)


def _share_corrected(decisions: QuerySet[Decision]) -> Share:
    return Share(**decisions.aggregate(part=Count("pk", filter=Q(corrected=True)), whole=Count("pk")))


def corrections(track: Track, version_id: int) -> Share:
    return _share_corrected(_on_suggestions(track).filter(shown__version=version_id))


def unflagged_errors(track: Track, version_id: int) -> Share:
    """From the random checks, the only unbiased look at answers that pass without review."""
    return _share_corrected(_on_suggestions(track).filter(shown__version=version_id, spot_check=True))


def corrections_by_day(track: Track) -> list[tuple[date, float]]:
    days = _on_suggestions(track).values_list(TruncDate("created"))
    counted = days.annotate(part=Count("pk", filter=Q(corrected=True)), whole=Count("pk"))
    return sorted((day, part / whole) for day, part, whole in counted)


def double_review_kappas(track: Track) -> list[tuple[User, User, agreement.Estimate]]:
    """Cohen's Kappa for each pair of doctors who gave the first and the second opinion on the same items."""
    seconds = (
        Decision.objects.filter(item__track=track, undo=None, previous__outcome=State.SECOND_OPINION)
        .select_related("user", "answer", "previous__user", "previous__answer")
        .prefetch_related("answer__links", "previous__answer__links")
    )
    answers: dict[tuple[User, ...], list[list[str]]] = defaultdict(list)
    for second in seconds.order_by("-pk")[:KAPPA_ITEMS]:
        if second.previous and second.previous.user != second.user:
            pair = sorted([second.previous, second], key=lambda decision: decision.user_id)
            doctors = tuple(decision.user for decision in pair)
            answers[doctors].append([f"{one.kind}:{track.traits.describe(one.answer.full_output)}" for one in pair])
    return [
        (one, other, agreement.cohen([pair[0] for pair in pairs], [pair[1] for pair in pairs]))
        for (one, other), pairs in answers.items()
    ]
