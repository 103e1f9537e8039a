"""The one exception to append-only tables. These are steps of other actions, inside their transactions."""

from collections.abc import Iterable, Mapping

from django.db.models import Exists, OuterRef, QuerySet
from django.dispatch import Signal

from clinic.bulk import chunks, update_rows
from clinic.review.actions.items import locked
from clinic.review.models import Answer, AnswerLabel, Decision, Item, ModelVersion, State

ERASED = "erased:"

# Sent with `item_ids`, so that the apps above remove the copies that they made.
items_erasing = Signal()


def erase_items(item_ids: Iterable[int], blank: Mapping[str, object] | None = None) -> set[int]:
    """Remove items with their answers, and return the ids of the model versions that learnt from them.

    An item that someone decided stays as an empty shell, so who decided, and when, is still on record. Its answers
    become `blank`, which must be an output that the capability can describe.
    """
    versions: set[int] = set()
    for chunk in chunks(item_ids, 900):
        items = Item.objects.filter(pk__in=chunk)
        # First, because it waits for a worker that is saving an answer.
        list(locked(items).values_list("pk"))
        items_erasing.send(Item, item_ids=chunk)
        versions.update(ModelVersion.objects.filter(decisions__item__in=chunk).values_list("pk", flat=True))
        items.filter(~Exists(Decision.objects.filter(item=OuterRef("pk")))).delete()
        _empty(items, blank or {"text": ""})
    return versions


def still_held(version: ModelVersion) -> QuerySet[Decision]:
    """The decisions that it learnt from, less those erased since."""
    return version.decisions.exclude(item__key__startswith=ERASED)


def _empty(items: QuerySet[Item], blank: Mapping[str, object]) -> None:
    update_rows(Item, ["key"], ((f"{ERASED}{pk}", pk) for pk in items.values_list("pk", flat=True)))
    items.update(
        text="", extra=None, question="", occurrences=0, cleared=False, state=State.WAITING,
        suggestion=None, decision=None, claimed_by=None, claimed_until=None, asked_by=None,
    )  # fmt: skip
    AnswerLabel.objects.filter(answer__item__in=items).delete()
    Answer.objects.filter(item__in=items).update(output=blank)
    Decision.objects.filter(item__in=items).update(note="")
