"""Removing records of term uploads, with the wordings that only they held."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Count, Exists, F, OuterRef, QuerySet
from django.utils.translation import gettext_lazy as _

from clinic.bulk import Among
from clinic.records.counting import recount
from clinic.records.erasure.keepers import SheetKeeper
from clinic.records.models import Mention, Record, Upload
from clinic.review.actions.erasure import ERASED, erase_items
from clinic.review.actions.items import lock, locked
from clinic.review.models import Decision, Item, Track


class Uploads(SheetKeeper):
    model = Upload
    title = _("Records")

    def id_column(self, layout: dict[str, Any]) -> int | None:
        return layout["id_column"]

    def erase_rows(self, sheet: Upload, rows: list[int]) -> set[int]:
        _lock_tracks()
        records = sheet.records.filter(Among("row", rows))
        counts = dict(Mention.objects.filter(record__in=records).values_list("item").annotate(Count("pk")))
        for item_id, count in counts.items():
            sheet.tallies.filter(item=item_id).update(count=F("count") - count)
        _delete(records)
        sheet.tallies.filter(count=0).delete()
        sheet.row.update(record_count=sheet.records.count())
        return _release(counts, keep_decisions=False)


def discard_records(upload_id: int, *, keep_decisions: bool = True) -> set[int]:
    """Remove all of an upload's rows. Returns the ids of the versions that learnt from what went."""
    _lock_tracks()
    item_ids = list(Mention.objects.filter(record__upload=upload_id).values_list("item", flat=True).distinct())
    _delete(Record.objects.filter(upload=upload_id))
    Upload(pk=upload_id).tallies.all().delete()
    Upload.objects.filter(pk=upload_id).update(ready=False, record_count=0)
    return _release(item_ids, keep_decisions=keep_decisions)


def _lock_tracks() -> None:
    for track in Track.objects.filter(capability="terms").order_by("pk"):
        lock(track)


def _delete(records: QuerySet[Record]) -> None:
    Mention.objects.filter(record__in=records).delete()
    records.delete()


def _release(item_ids: Iterable[int], *, keep_decisions: bool) -> set[int]:
    """A wording stays if another record has it, or if it was imported as a known pair."""
    decisions = Decision.objects.filter(item=OuterRef("pk"))
    kept = decisions if keep_decisions else decisions.filter(kind=Decision.Kind.IMPORT, undo=None)
    items = Item.objects.filter(Among("pk", item_ids))
    # A doctor who is saving a decision finishes first.
    list(locked(items).values_list("pk"))
    mentioned = Exists(Mention.objects.filter(item=OuterRef("pk")))
    versions = erase_items(items.filter(~mentioned, ~Exists(kept)).values_list("pk", flat=True))
    recount(items.exclude(key__startswith=ERASED))
    return versions
