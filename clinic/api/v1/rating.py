"""A rater gets no pair's id and no source: only texts by side, and his own answers."""

from typing import Any

from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from rest_framework import serializers as s

from clinic.accounts.roles import Permission
from clinic.api.operations import Call, operation
from clinic.api.paging import Paging, page_of, paged
from clinic.api.shapes import Input, ShortList
from clinic.errors import Conflict
from clinic.scoring import access, actions
from clinic.scoring.forms import RatingForm
from clinic.scoring.models import Choice, Rating
from clinic.scoring.rubrics import MAX_ITEMS
from ml.messages import gettext_noop

RATERS = Permission.RATE


def _ticks() -> ShortList:
    child = s.IntegerField(min_value=0, max_value=MAX_ITEMS - 1)
    return ShortList(child=child, max_length=MAX_ITEMS, default=list, help_text="Places in the rubric, from 0.")


class Assignment(s.Serializer):
    id = s.IntegerField()
    title = s.CharField()
    question = s.CharField()
    rubric_items = s.ListField(child=s.ListField(), help_text="Pairs of name and points.")
    answered = s.IntegerField()
    total = s.IntegerField()


class Judgement(Input):
    form = RatingForm
    choice = s.ChoiceField(Choice.values, help_text="With a rubric, the points overrule `left`, `tie` or `right`.")
    left_ticks = _ticks()
    right_ticks = _ticks()


class OwnAnswer(s.Serializer):
    position = s.IntegerField()
    choice = s.CharField(help_text="Empty until you answer.")
    left_ticks = s.ListField(child=s.IntegerField())
    right_ticks = s.ListField(child=s.IntegerField())
    left_unsafe = s.BooleanField()
    right_unsafe = s.BooleanField()
    comment = s.CharField()


class ShownPair(s.Serializer):
    prompt = s.CharField()
    left = s.CharField()
    right = s.CharField()
    label: Any = s.CharField()
    answer = OwnAnswer()


class NextPair(s.Serializer):
    next = ShownPair(allow_null=True, help_text="Null when you have answered them all.")


@operation(RATERS, query=Paging, returns=page_of(Assignment))
def assignments(request: Call) -> dict[str, Any]:
    """List the open studies in which you are a rater."""
    return paged(request, access.assigned_studies(request.user), "pk")


@operation(RATERS, query=Paging, returns=page_of(OwnAnswer))
def own_answers(request: Call, study_id: int) -> dict[str, Any]:
    """List your pairs' positions with your answers."""
    return paged(request, access.own_ratings(request.user, study_id)[1], "position")


@operation(RATERS, returns=ShownPair)
def pair(request: Call, study_id: int, position: int) -> dict[str, Any]:
    """Get the pair at a position in your own order, from 1."""
    study, ratings = access.own_ratings(request.user, study_id)
    if study.closed:
        raise Conflict(gettext_noop("The study is closed."))
    return _shown(request, get_object_or_404(ratings, position=position))


@operation(RATERS, body=Judgement, returns=NextPair)
def rate(request: Call, study_id: int, position: int) -> dict[str, Any]:
    """Save or revise your answer, and get your next unanswered pair."""
    study, ratings = access.own_ratings(request.user, study_id)
    get_object_or_404(ratings, position=position)
    choice = Choice(request.values.pop("choice"))
    actions.rate(
        actor=request.user, study=study, position=position, notes=actions.Notes(**request.values), choice=choice
    )
    unanswered = ratings.filter(choice="")
    following = unanswered.filter(position__gt=position).first() or unanswered.first()
    return {"next": following and _shown(request, following)}


def _shown(request: Call, rating: Rating) -> dict[str, Any]:
    left, right = actions.view_pair(actor=request.user, rating=rating)
    label = _("Either text may have been written by a machine.")
    return {"prompt": rating.pair.prompt, "left": left, "right": right, "label": label, "answer": rating}
