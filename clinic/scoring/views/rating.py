"""A rater's pages. Their templates get no pair and no source: only texts by side, and his own answers."""

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from clinic.accounts.access import Request, requires
from clinic.accounts.roles import Permission
from clinic.scoring import actions
from clinic.scoring.access import own_ratings
from clinic.scoring.forms import MAX_COMMENT_LENGTH, RatingForm
from clinic.scoring.models import Choice, Rating, Study
from clinic.web.forms import cleaned
from ml.messages import InputError, gettext_noop

raters = requires(Permission.RATE)

_ANSWER = ("position", "choice", "left_ticks", "right_ticks", "left_unsafe", "right_unsafe", "comment")


@raters
def resume(request: Request, study_id: int) -> HttpResponse:
    return _next_unanswered(*own_ratings(request.user, study_id), after=0)


@raters
def rate(request: Request, study_id: int, position: int) -> HttpResponse:
    study, ratings = own_ratings(request.user, study_id)
    rating = get_object_or_404(ratings, position=position)
    if request.method == "POST":
        return _save(request, study, ratings, position)
    if study.closed:
        return redirect("scoring:answers", study.pk)
    left, right = actions.view_pair(actor=request.user, rating=rating)
    context = {
        **_progress(study, ratings),
        "question": study.question,
        "rubric": study.rubric_items,
        "prompt": rating.pair.prompt,
        "left": left,
        "right": right,
        "answer": {name: getattr(rating, name) for name in _ANSWER},
        "chosen": rating.get_choice_display(),
        "comment_length": MAX_COMMENT_LENGTH,
    }
    return render(request, "scoring/rate.html", context)


@raters
def answers(request: Request, study_id: int) -> HttpResponse:
    study, ratings = own_ratings(request.user, study_id)
    labels = dict(Choice.choices)
    rows = [{**answer, "chosen": labels.get(answer["choice"])} for answer in ratings.values(*_ANSWER)]
    context = {**_progress(study, ratings), "answers": rows, "closed": study.closed}
    return render(request, "scoring/answers.html", context)


def _save(request: Request, study: Study, ratings: QuerySet[Rating], position: int) -> HttpResponse:
    """Moving to another pair saves too, so that a safety report or a comment is never left behind."""
    values = cleaned(RatingForm(request.POST))
    pressed, notes = values.pop("choice"), actions.Notes(**values)
    # Pressing Enter twice must not record a tie for a pair that nobody has read.
    if pressed == "totals" and not (notes.left_ticks or notes.right_ticks):
        raise InputError(gettext_noop("Nothing is ticked. Tick an item, or choose “Neither covers any item”."))
    choice = None if pressed in RatingForm.MOVES else Choice.TIE if pressed == "totals" else Choice(pressed)
    actions.rate(actor=request.user, study=study, position=position, notes=notes, choice=choice)
    if choice:
        return _next_unanswered(study, ratings, after=position)
    neighbour = {"previous": position - 1, "next": position + 1}.get(pressed)
    if neighbour and ratings.filter(position=neighbour).exists():
        return redirect("scoring:rate", study.pk, neighbour)
    return redirect("scoring:answers", study.pk)


def _next_unanswered(study: Study, ratings: QuerySet[Rating], after: int) -> HttpResponse:
    unanswered = ratings.filter(choice="").values_list("position", flat=True)
    position = unanswered.filter(position__gt=after).first() or unanswered.first()
    return redirect("scoring:rate", study.pk, position) if position else redirect("scoring:answers", study.pk)


def _progress(study: Study, ratings: QuerySet[Rating]) -> dict[str, object]:
    answered = ratings.exclude(choice="").count()
    return {"study_id": study.pk, "title": study.title, "answered": answered, "total": ratings.count()}
