"""Keeping items in line with the sources that hold them. Steps of actions and jobs, inside their transactions."""

from django.db.models import Count, Exists, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from clinic.bulk import chunks, update_rows
from clinic.review.actions.items import lock, locked
from clinic.review.models import Answer, Decision, Item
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


def discard_entries(source_id: int) -> None:
    """Remove a source's rows, and every record that only it held."""
    lock(configuration().track)
    entries = Entry.objects.filter(source=source_id)
    item_ids = list(entries.exclude(item=None).values_list("item", flat=True).distinct())
    entries.delete()
    Source.objects.filter(pk=source_id).update(ready=False, record_count=0)
    for chunk in chunks(item_ids, 900):
        items = Item.objects.filter(pk__in=chunk)
        recount(items)
        held, decided = (Exists(model.objects.filter(item=OuterRef("pk"))) for model in (Entry, Decision))
        _erase(items.filter(~held, decided))
        items.filter(~held, ~decided).delete()


def _erase(items: QuerySet[Item]) -> None:
    """Decisions are never deleted, so a decided record is emptied instead. Only its T, N, M and stage stay."""
    item_ids = list(items.values_list("pk", flat=True))
    answers = list(Answer.objects.filter(item__in=item_ids, author=None))
    for answer in answers:
        answer.output = {key: answer.output.get(key) for key in NO_STAGE}
    Answer.objects.bulk_update(answers, ["output"], batch_size=200)
    update_rows(Item, ["key", "text", "extra"], ((f"erased:{pk}", "", None, pk) for pk in item_ids))
