from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from clinic.bulk import Among
from clinic.records.erasure.finding import Finding, RecordId
from clinic.records.erasure.keepers import SheetKeeper, stop_work_on
from clinic.staging.holdings import discard_entries, remove_entries
from clinic.staging.models import Entry, Source


class Sources(SheetKeeper):
    model = Source
    title = _("Lung cancer staging")

    def id_column(self, layout: dict[str, Any]) -> int | None:
        return layout["holds"].index("id") if "id" in layout["holds"] else None

    def find(self, holders: QuerySet[Source], record_id: RecordId) -> Iterator[Finding]:
        yield from super().find(holders, record_id)
        pasted = Entry.objects.filter(source__in=holders.filter(file=""))
        for source_id, identifier, text in pasted.values_list("source", "identifier", "item__text").iterator():
            if (as_id := record_id.equals(identifier)) or record_id.occurs_in(f"{identifier} {text}"):
                yield Finding(source_id, [1], as_id)

    def erase(self, holder: Any, finding: Finding) -> set[int]:
        if holder.file:
            return super().erase(holder, finding)
        stop_work_on(holder)
        versions = discard_entries(holder.pk)
        holder.delete()
        return versions

    def erase_rows(self, sheet: Source, rows: list[int]) -> set[int]:
        versions = remove_entries(sheet.entries.filter(Among("row", rows)))
        sheet.row.update(record_count=sheet.entries.count())
        return versions
