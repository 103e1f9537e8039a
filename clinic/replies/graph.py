"""The graph in the database, answering what `ml.replies.knowledge.Graph` asks."""

from collections.abc import Collection

from django.db.models import Count, Q, QuerySet
from django.db.models.functions import Length

from clinic.bulk import Among
from clinic.replies.models import GraphTriple
from ml.replies.knowledge import ALIAS, SYMPTOM, Triple
from ml.replies.wording import fold


class StoredGraph:
    def __init__(self) -> None:
        self.enabled = GraphTriple.objects.filter(disabled=False)

    def about(self, heads: Collection[str]) -> list[Triple]:
        return _triples(self.enabled, "head_key", heads)

    def aliases_among(self, keys: Collection[str]) -> list[Triple]:
        return _triples(self.enabled.filter(relation=ALIAS), "tail_key", keys)

    def symptoms_among(self, keys: Collection[str]) -> set[str]:
        symptoms = self.enabled.filter(relation=SYMPTOM).values_list("tail_key", flat=True).distinct()
        return set(symptoms.filter(Among("tail_key", keys)))

    def diseases_with(self, symptoms: Collection[str], limit: int) -> list[str]:
        having = self.enabled.filter(relation=SYMPTOM, tail_key__in=symptoms).values_list("head_key")
        ranked = having.annotate(shared=Count("*")).order_by("-shared", Length("head_key"), "head_key")
        return [head for head, _shared in ranked[:limit]]


def search(triples: QuerySet[GraphTriple], query: str) -> QuerySet[GraphTriple]:
    """A whole name is found through the indexes. Only when there is none are all the names scanned for a part."""
    key = fold(query)
    whole = triples.filter(Q(head_key=key) | Q(tail_key=key))
    return whole if whole.exists() else triples.filter(Q(head_key__contains=key) | Q(tail_key__contains=key))


def _triples(rows: QuerySet[GraphTriple], column: str, keys: Collection[str]) -> list[Triple]:
    return [Triple(*row) for row in rows.filter(Among(column, keys)).values_list("head", "relation", "tail")]
