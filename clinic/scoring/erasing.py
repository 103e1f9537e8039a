"""Taking erased items out of studies."""

from typing import Any

from django.dispatch import receiver

from clinic.bulk import Among
from clinic.review.actions.erasure import items_erasing
from clinic.scoring.models import Choice, Pair, Rating, Study


@receiver(items_erasing)
def leave_studies(item_ids: list[int], **signal: Any) -> None:
    """A pair that was dealt is emptied in place, so that raters' positions and a closed study's figures hold."""
    pairs = Pair.objects.filter(Among("number", item_ids), study__first_version__isnull=False)
    pairs.filter(study__status=Study.Status.DRAFT).delete()
    ratings = Rating.objects.filter(pair__in=pairs)
    ratings.filter(choice="", pair__study__status=Study.Status.OPEN).update(choice=Choice.CANNOT_JUDGE)
    ratings.update(comment="")
    pairs.update(prompt="", first="", second="")
