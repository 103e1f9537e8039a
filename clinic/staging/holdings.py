"""Keeping items in line with the sources that hold them. Steps of actions and jobs, inside their transactions."""

from django.db.models import Count, Exists, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from clinic.bulk import Among
from clinic.review.actions.erasure import erase_items
from clinic.review.actions.items import lock, locked
from clinic.review.models import Item
from clinic.staging.models import Entry, Source, configuration, is_enabled
from clinic.staging.stages import NO_STAGE


def items_of(source: Source) -> QuerySet[Item]:
    return Item.objects.filter(pk__in=source.entries.values("item"))


def recount(items: QuerySet[Item]) -> None:
    """While staging is off nothing occurs, so no queue, home page or worker sees its items."""
    entries = Entry.objects.filter(item=OuterRef("pk"), source__ready=True)
    counted = Subquery(entries.values("item").annotate(total=Count("pk")).values("total"))
    list(locked(items).values_list("pk"))
    items.update(
        occurrences=Coalesce(counted, 0) if is_enabled() else 0, cleared=Exists(entries.filter(source__cleared=True))
    )


def discard_entries(source_id: int) -> set[int]:
    Source.objects.filter(pk=source_id).update(ready=False, record_count=0)
    return remove_entries(Entry.objects.filter(source=source_id))


def remove_entries(entries: QuerySet[Entry]) -> set[int]:
    """With every record that only they held. Returns the ids of the versions that learnt from those."""
    lock(configuration().track)
    item_ids = list(entries.filter(item__isnull=False).values_list("item", flat=True).distinct())
    entries.delete()
    items = Item.objects.filter(Among("pk", item_ids))
    recount(items)
    unheld = items.filter(~Exists(Entry.objects.filter(item=OuterRef("pk"))))
    return erase_items(unheld.values_list("pk", flat=True), NO_STAGE)
