"""Handing out queued items so that no two doctors hold the same one. A claim lapses by itself."""

from collections.abc import Collection
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from clinic.accounts.actions import audit, authorise
from clinic.accounts.models import User
from clinic.accounts.roles import Permission
from clinic.errors import Conflict
from clinic.review.actions.decisions import STALE
from clinic.review.models import Item, Track
from clinic.review.queues import open_to
from ml.messages import gettext_noop


def claim_next(
    *, actor: User, track: Track, count: int = 1, skip: Collection[int] = (), only: Q | None = None
) -> list[int]:
    """Claim the most frequent free items, keeping those that she already holds and giving up the rest."""
    authorise(actor, Permission.REVIEW)
    waiting = _free_for(actor, open_to(actor, track)).filter(only or Q()).exclude(pk__in=skip)
    ranked = waiting.select_for_update(skip_locked=True, of=["self"], no_key=True).order_by("-occurrences", "pk")
    best = ranked.values_list("pk", flat=True)
    held = list(Item.objects.filter(claimed_by=actor).values_list("pk", flat=True))
    with transaction.atomic():
        ids = list(best.filter(pk__in=held)[:count]) if held else []
        if len(ids) < count:
            ids += (best.exclude(pk__in=ids) if ids else best)[: count - len(ids)]
        if given_up := set(held) - set(ids):
            Item.objects.filter(pk__in=given_up, claimed_by=actor).update(claimed_by=None, claimed_until=None)
        _hold(actor, Item.objects.filter(pk__in=ids))
    return ids


def claim(*, actor: User, item: Item) -> None:
    """Claim an item that she has opened herself."""
    authorise(actor, Permission.REVIEW)
    if not _hold(actor, _free_for(actor, Item.objects.filter(pk=item.pk))):
        raise Conflict(gettext_noop("A colleague is reviewing this now. Try again in a few minutes."))


@transaction.atomic
def ask_colleague(*, actor: User, item: Item, question: str) -> None:
    """Take an item out of her own queue, and show her question to whoever gets it next."""
    authorise(actor, Permission.REVIEW)
    queued = Item.objects.filter(pk=item.pk, queued=True)
    if not queued.update(asked_by=actor, question=question, claimed_by=None, claimed_until=None):
        raise Conflict(STALE)
    audit(actor, "ask_colleague", item)


def _free_for(actor: User, items: QuerySet[Item]) -> QuerySet[Item]:
    return items.filter(Q(claimed_until=None) | Q(claimed_until__lt=timezone.now()) | Q(claimed_by=actor))


def _hold(actor: User, items: QuerySet[Item]) -> int:
    return items.update(claimed_by=actor, claimed_until=timezone.now() + timedelta(minutes=settings.CLAIM_MINUTES))
