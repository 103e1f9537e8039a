"""Showing terms in place: in a record's cells, and in the sentences that a doctor sees."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import OuterRef, Subquery

from clinic.records.models import CELL_SEPARATOR, Mention, Record
from clinic.records.values import values_of
from clinic.review.models import Item

CONTEXT_CHARACTERS = 40
_PLACE = ("record__text", "record__masked", "start", "end")
_SENTENCE_END = re.compile(f"[。！？\n{CELL_SEPARATOR}]")


@dataclass(frozen=True)
class Piece:
    text: str
    mark: Any = None


def marked(text: str, spans: Iterable[tuple[int, int, Any]]) -> list[Piece]:
    """Cut text at the (start, end, mark) spans, which come in order."""
    pieces, position = [], 0
    for start, end, mark in spans:
        pieces += [Piece(text[position:start]), Piece(text[max(start, position) : end], mark)]
        position = max(position, end)
    return [*pieces, Piece(text[position:])]


def marked_cells(records: Sequence[Record]) -> list[tuple[Record, list[list[Piece]]]]:
    mentions = list(Mention.objects.filter(record__in=records).order_by("start"))
    values = values_of(Item.objects.filter(pk__in={mention.item_id for mention in mentions}))
    by_cell = defaultdict(list)
    for mention in mentions:
        by_cell[mention.record_id, mention.cell].append(mention)

    rows = []
    for record in records:
        cells, offset = [], 0
        for position, cell in enumerate(record.text.split(CELL_SEPARATOR)):
            found = by_cell[record.pk, position]
            cells.append(marked(cell, [(m.start - offset, m.end - offset, values[m.item_id]) for m in found]))
            offset += len(cell) + 1
        rows.append((record, cells))
    return rows


def sentences(item: Item, count: int) -> list[list[Piece]]:
    """A few different sentences around the term. Doctors do not own the upload, so identifiers are masked."""
    found: dict[str, list[Piece]] = {}
    for place in item.mentions.values_list(*_PLACE)[: count * 3]:
        before, term, after = _sentence(*place)
        found[before.text + after.text] = [before, term, after]
        if len(found) == count:
            break
    return list(found.values())


def one_sentence_each(item_ids: Sequence[int]) -> dict[int, list[Piece]]:
    one = Subquery(Mention.objects.filter(item=OuterRef("pk")).values("pk")[:1])
    mention_ids = list(Item.objects.filter(pk__in=item_ids).values_list(one, flat=True))
    places = Mention.objects.filter(pk__in=mention_ids).values_list("item", *_PLACE)
    return {item: _sentence(*place) for item, *place in places}


def _sentence(text: str, masked: str, start: int, end: int) -> list[Piece]:
    text = masked or text
    before = _SENTENCE_END.split(text[max(0, start - CONTEXT_CHARACTERS) : start])[-1]
    after = _SENTENCE_END.split(text[end : end + CONTEXT_CHARACTERS])[0]
    return [Piece(before), Piece(text[start:end], True), Piece(after)]
