from django.db.models import Exists, OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce

from clinic.records.models import Tally
from clinic.review.actions.items import locked
from clinic.review.models import Decision, Item


def recount(items: QuerySet[Item]) -> None:
    """Bring the items' occurrences and clearance into line with the uploads that hold them."""
    tallies = Tally.objects.filter(item=OuterRef("pk"))
    list(locked(items).values_list("pk"))
    items.update(
        occurrences=Coalesce(Subquery(tallies.values("item").annotate(total=Sum("count")).values("total")), 0),
        cleared=Exists(tallies.filter(upload__cleared=True))
        | Exists(Decision.objects.filter(item=OuterRef("pk"), kind=Decision.Kind.IMPORT, undo=None)),
    )
