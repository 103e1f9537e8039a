"""What a doctor sees for one term."""

from collections.abc import Sequence
from dataclasses import dataclass

from clinic.records.marking import Piece, sentences
from clinic.review.actions.decisions import standing_opinions
from clinic.review.models import Decision, Item, Label, State, Track

MAX_OPTIONS = 9
SENTENCES = 4


@dataclass(frozen=True)
class Card:
    """`opinions` stay empty for the second doctor of a double review, who decides blind."""

    item: Item
    chosen: list[Label]
    options: list[Label]
    sentences: list[list[Piece]]
    opinions: list[Decision]


def load_items(ids: Sequence[int]) -> list[Item]:
    items = Item.objects.select_related("suggestion", "decision").prefetch_related("suggestion__links").in_bulk(ids)
    return [items[pk] for pk in ids if pk in items]


def card(track: Track, item: Item) -> Card:
    answer = item.current_answer
    chosen = answer.labels if answer else []
    opinions = standing_opinions(item) if item.state == State.DISPUTED else []
    candidates = item.suggestion.output.get("candidates", []) if item.suggestion else []
    active = Label.objects.filter(vocabulary=track.vocabulary_id, status=Label.Status.ACTIVE, term__in=candidates)
    disputed = [label for opinion in opinions for label in opinion.answer.labels]
    ranked = [*chosen, *disputed, *sorted(active, key=lambda label: candidates.index(label.term))]
    options = list(dict.fromkeys(ranked))[: max(MAX_OPTIONS, len(chosen) + len(disputed))]
    return Card(item, chosen, options, sentences(item, SENTENCES), opinions)
