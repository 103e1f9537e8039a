"""Reviewing terms. Staging and the texts for patients are reviewed in their own modules."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers as s

from clinic.accounts.roles import Permission
from clinic.api.operations import Call, operation
from clinic.api.paging import Paging, Search, page_of, paged
from clinic.api.shapes import Claim, Coverage, Input, ItemShape, Piece, ShortList, Translated, Turn, Undo, Undone
from clinic.api.v1.conversions import ValueShape
from clinic.api.v1.vocabularies import TermShape
from clinic.records.values import values_of
from clinic.review import queues
from clinic.review.actions import claims, decisions
from clinic.review.models import Item, State, Track
from clinic.terms import cards, steps
from clinic.terms.forms import StepForm
from clinic.terms.views.lists import mapping_items
from clinic.terms.views.queue import TRACKS

DOCTORS = Permission.REVIEW
MAX_DECISIONS = 500


class Mapped(ItemShape):
    value = ValueShape()
    decided_by = s.CharField(source="value.decided_by", allow_null=True)
    decided_at = s.DateTimeField(source="value.decided_at", allow_null=True)


class MappingFilter(Search):
    state = s.ChoiceField([*State.values, "asked"], required=False)


class Opinion(s.Serializer):
    doctor = s.CharField(source="user")
    kind = s.CharField()
    labels = TermShape(many=True, source="answer.labels")
    note = s.CharField()


class Card(ItemShape):
    confidence = s.FloatField(allow_null=True)
    reasons = s.ListField(child=Translated())
    question = s.CharField(help_text="From a colleague.")
    labels = s.ListField(child=s.IntegerField(), help_text="The ids of the suggested or confirmed terms.")
    options = TermShape(many=True)
    sentences = s.ListField(child=Piece(many=True), help_text="With identifiers masked.")
    opinions = Opinion(many=True, help_text="Only in a dispute: the second doctor of a double review decides blind.")


class TermTurn(Turn):
    card = Card(allow_null=True)


class Step(Input):
    form = StepForm


class Decided(Input):
    form = StepForm
    omitted = ("skipped",)
    action = s.ChoiceField(["save", "none", "propose", "split"], default="save")


class Decisions(Input):
    decisions = ShortList(child=Decided(), min_length=1, max_length=MAX_DECISIONS)


class Saved(s.Serializer):
    batch = s.UUIDField()


@operation(DOCTORS, query=Paging, returns=page_of(Mapped))
def queue(request: Call, vocabulary_id: int) -> dict[str, Any]:
    """List the wordings that wait for you, most frequent first.

    This claims nothing.
    """
    return _listed(request, queues.open_to(request.user, _track(vocabulary_id)))


@operation(DOCTORS, query=MappingFilter, returns=page_of(Mapped))
def mapping(request: Call, vocabulary_id: int) -> dict[str, Any]:
    """List every wording with what it stands for, most frequent first."""
    options = request.options
    return _listed(request, mapping_items(_track(vocabulary_id), options["q"], options.get("state", "")))


@operation(DOCTORS, returns=Coverage)
def coverage(request: Call, vocabulary_id: int) -> queues.Coverage:
    """Say how much of the data is settled."""
    return queues.coverage(_track(vocabulary_id))


@operation(DOCTORS, body=Claim, returns=TermTurn)
def next_term(request: Call, vocabulary_id: int) -> dict[str, Any]:
    """Claim the next wording."""
    track, item_id = _track(vocabulary_id), request.values["item"]
    if item_id:
        claims.claim(actor=request.user, item=get_object_or_404(track.items, pk=item_id))
    return _turn(request, track, request.values["skipped"], item_id=item_id)


@operation(DOCTORS, body=Step, returns=TermTurn)
def step(request: Call, vocabulary_id: int) -> dict[str, Any]:
    """Answer one wording and claim the next.

    `labels` are ids of standard terms. `text` is the proposed term, the note on a wrong split, or the question for a
    colleague. The answer is 409 if a colleague has decided the wording since you got it. Sending a step twice is safe.
    """
    track = _track(vocabulary_id)
    batch = steps.take_step(actor=request.user, track=track, step=request.values)
    return _turn(request, track, steps.skipped_after(request.values)) | {"batch": batch}


@operation(DOCTORS, body=Decisions, returns=Saved)
def decide(request: Call, vocabulary_id: int) -> dict[str, Any]:
    """Decide many wordings at once, or none if any is refused."""
    track = _track(vocabulary_id)
    return {"batch": steps.decide_terms(actor=request.user, track=track, steps=request.values["decisions"])}


@operation(DOCTORS, body=Undo, returns=Undone)
def undo(request: Call, vocabulary_id: int) -> dict[str, Any]:
    """Take back a batch of yours, except where someone has decided since."""
    return {"items": decisions.undo(actor=request.user, track=_track(vocabulary_id), **request.values)}


def _track(vocabulary_id: int) -> Track:
    return get_object_or_404(TRACKS, vocabulary=vocabulary_id)


def _listed(request: Call, items: QuerySet[Item]) -> dict[str, Any]:
    def with_values(found: list[Item]) -> list[dict[str, Any]]:
        values = values_of(Item.objects.filter(pk__in=[item.pk for item in found]))
        return [{**vars(item), "value": values[item.pk]} for item in found if item.pk in values]

    return paged(request, items, "-occurrences", "pk", shown=with_values)


def _turn(request: Call, track: Track, skipped: Sequence[int], item_id: int | None = None) -> dict[str, Any]:
    card = steps.next_card(actor=request.user, track=track, skipped=skipped, item_id=item_id)
    return {
        "card": card and _card(card),
        "remaining": None if card else queues.remaining(request.user, track),
        "skipped": skipped,
    }


def _card(card: cards.Card) -> dict[str, Any]:
    item = card.item
    output = item.suggestion.output if item.suggestion else {}
    return {
        **vars(item),
        **vars(card),
        "confidence": output.get("confidence"),
        "reasons": output.get("reasons", []),
        "labels": [label.pk for label in card.chosen],
    }
