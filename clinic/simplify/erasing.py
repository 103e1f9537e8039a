from collections import defaultdict
from collections.abc import Iterator

from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from clinic.records.erasure.finding import Finding, RecordId
from clinic.records.erasure.keepers import Keeper, stop_jobs
from clinic.review.actions.erasure import erase_items
from clinic.simplify.models import Passage, Source


class Sources(Keeper):
    model = Source
    title = _("Plain language")

    def find(self, holders: QuerySet[Source], record_id: RecordId) -> Iterator[Finding]:
        for pk, file in holders.exclude(file="").values_list("pk", "file"):
            yield from record_id.in_file(pk, file, {})
        found: dict[tuple[int, bool], list[int]] = defaultdict(list)
        passages = Passage.objects.filter(source__in=holders).values_list("source", "row", "reference", "original")
        for source_id, row, reference, original in passages.iterator():
            if (as_id := record_id.equals(reference)) or record_id.occurs_in(f"{reference} {original}"):
                found[source_id, as_id].append(row or 1)
        yield from (Finding(source_id, rows, as_id) for (source_id, as_id), rows in found.items())

    def erase(self, holder: Source, finding: Finding) -> set[int]:
        if holder.file:  # A worker may have read the rows already.
            stop_jobs(Q(key=f"simplify:{holder.pk}"))
        if holder.is_sheet:
            return erase_passages(holder.passages.filter(row__in=finding.rows))
        versions = erase_passages(holder.passages.all())
        holder.delete()
        return versions


def erase_passages(passages: QuerySet[Passage]) -> set[int]:
    item_ids = list(passages.values_list("item", flat=True))
    passages.delete()
    return erase_items(item_ids)
