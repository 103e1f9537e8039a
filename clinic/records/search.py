from dataclasses import dataclass

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from clinic.records.models import Mention, Record, Upload
from clinic.review.models import AnswerLabel, Item, State, Track
from ml.terms.keys import match_key

# No index finds two Chinese characters inside a text, so a page searches this many rows and then asks for more.
ROWS_AT_ONCE = 40_000
RECORDS_AT_ONCE = 30


def search_records(upload: Upload, query: str) -> QuerySet[Record]:
    """A search matches the text, the record id, or a standard term in any of its wordings."""
    records = upload.records.order_by("row")
    if not query:
        return records
    # Ignoring case is several times slower, and Chinese has none.
    matching = Q(text__contains=query) if query.lower() == query.upper() else Q(text__icontains=query)
    if items := _items_meaning(query):
        matching |= Q(Exists(Mention.objects.filter(record=OuterRef("pk"), item__in=items)))
    return records.filter(matching | Q(identifier=query))


@dataclass(frozen=True)
class Stretch:
    """`go_on_after` is the last row that was looked at, or None at the end of the upload."""

    records: list[Record]
    go_on_after: int | None


def next_stretch(upload: Upload, found: QuerySet[Record], after: int) -> Stretch:
    last_row = after + ROWS_AT_ONCE
    records = list(found.filter(row__gt=after, row__lte=last_row)[:RECORDS_AT_ONCE])
    if len(records) == RECORDS_AT_ONCE:
        last_row = records[-1].row
    return Stretch(records, last_row if upload.records.filter(row__gt=last_row).exists() else None)


def _items_meaning(query: str) -> list[int]:
    answers = AnswerLabel.objects.filter(label__term=query)
    by_doctor = answers.filter(answer__item__state=State.CONFIRMED, answer__item__decision__answer=F("answer"))
    by_machine = answers.filter(
        answer__item__state__in=[State.EXACT, State.MACHINE, State.SPOT_CHECK], answer__item__suggestion=F("answer")
    )
    as_written = Item.objects.filter(track__in=Track.objects.filter(capability="terms"), key=match_key(query))
    meaning = (item for links in (by_doctor, by_machine) for item in links.values_list("answer__item", flat=True))
    return [*as_written.values_list("pk", flat=True), *meaning]
