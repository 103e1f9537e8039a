"""The one exception to append-only tables. These are steps of other actions, inside their transactions."""

from collections.abc import Iterable, Mapping

from django.db.models import QuerySet
from django.dispatch import Signal

from clinic.bulk import Among, delete_rows, update_rows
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
    # Locking comes first, because it waits for a worker that is saving an answer.
    ids = list(locked(Item.objects.filter(Among("pk", item_ids))).values_list("pk", flat=True))
    items_erasing.send(Item, item_ids=ids)
    decided = set(Decision.objects.filter(Among("item", ids)).values_list("item", flat=True))
    shells = Item.objects.filter(Among("pk", decided))
    versions = set(ModelVersion.objects.filter(decisions__item__in=shells).values_list("pk", flat=True).distinct())
    delete_rows(Item.objects.filter(Among("pk", set(ids) - decided)))
    _empty(shells, blank or {"text": ""})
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
