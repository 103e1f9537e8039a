from django.db.models import Q, QuerySet

from clinic.records.models import Mention, Record, Upload
from clinic.review.models import AnswerLabel, Item, State
from ml.terms.keys import match_key


def search_records(upload: Upload, query: str) -> QuerySet[Record]:
    """A search matches the text, the record id, or a standard term in any of its wordings."""
    found = upload.records.order_by("row")
    if query:
        answers = AnswerLabel.objects.filter(label__term=query).values("answer")
        items = Item.objects.filter(tallies__upload=upload).filter(
            Q(key=match_key(query))
            | Q(state=State.CONFIRMED, decision__answer__in=answers)
            | Q(state__in=[State.EXACT, State.MACHINE, State.SPOT_CHECK], suggestion__in=answers)
        )
        mentioning = Mention.objects.filter(item__in=items).values("record")
        found = found.filter(Q(text__icontains=query) | Q(identifier=query) | Q(pk__in=mentioning))
    return found
