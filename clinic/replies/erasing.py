from collections.abc import Iterator

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from clinic.records.erasure.finding import Finding, RecordId
from clinic.records.erasure.keepers import Keeper
from clinic.replies.models import Consultation, the_track
from clinic.review.actions.erasure import erase_items
from clinic.review.actions.items import lock


class Consultations(Keeper):
    model = Consultation
    title = _("Consultations")

    def find(self, holders: QuerySet[Consultation], record_id: RecordId) -> Iterator[Finding]:
        for pk, identifier, line in holders.values_list("pk", "identifier", "item__extra").iterator():
            said = " ".join([identifier, *(turn["text"] for turn in (line or {}).get("turns", []))])
            if (as_id := record_id.equals(identifier)) or record_id.occurs_in(said):
                yield Finding(pk, [1], as_id)

    def erase(self, holder: Consultation, finding: Finding) -> set[int]:
        versions = erase_turns(holder)
        holder.delete()
        return versions


def erase_turns(consultation: Consultation) -> set[int]:
    track = the_track()
    lock(track)
    Consultation.objects.filter(pk=consultation.pk).update(item=None)
    return erase_items(list(track.items.filter(key__startswith=consultation.key_prefix).values_list("pk", flat=True)))
