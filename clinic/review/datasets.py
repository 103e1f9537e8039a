"""Which decisions a model may learn from or be scored on."""

from collections.abc import Iterable

from django.db.models import Exists, F, OuterRef, QuerySet

from clinic.review.actions.items import digest
from clinic.review.models import AnswerLabel, Decision, Label, State, Track
from ml.contract import Example, Term


def confirmed(track: Track) -> QuerySet[Decision]:
    """Each item's standing answer. Undone, superseded, disputed and half-reviewed decisions are not among them."""
    return Decision.objects.filter(
        item__track=track,
        item__state=State.CONFIRMED,
        item__decision=F("pk"),
        kind__in=[Decision.Kind.ANSWER, Decision.Kind.IMPORT],
    )


def learnable(track: Track) -> QuerySet[Decision]:
    return _usable(track).filter(item__held_out=False)


def held_out(track: Track) -> QuerySet[Decision]:
    return _usable(track).filter(item__held_out=True)


def examples(decisions: QuerySet[Decision]) -> dict[int, Example]:
    """By item id, oldest first."""
    rows = decisions.select_related("item", "answer").prefetch_related("answer__links").order_by("pk")
    return {row.item_id: Example(row.item.input, row.answer.full_output) for row in rows.iterator(chunk_size=2000)}


def vocabulary_of(track: Track) -> list[Term]:
    return track.vocabulary.terms() if track.vocabulary else []


def fingerprint(*parts: Iterable[object]) -> str:
    return digest(repr([list(part) for part in parts]))


def _usable(track: Track) -> QuerySet[Decision]:
    outside_vocabulary = AnswerLabel.objects.filter(answer=OuterRef("answer")).exclude(
        label__status=Label.Status.ACTIVE
    )
    return confirmed(track).filter(~Exists(outside_vocabulary), item__cleared=True)
