from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from django.core.exceptions import PermissionDenied
from django.core.files import File
from django.db import transaction
from django.utils import timezone

from clinic.accounts.actions import audit, authorise
from clinic.accounts.models import User
from clinic.accounts.roles import Permission
from clinic.errors import Conflict
from clinic.files import data_path, store_sheet
from clinic.jobs import actions as jobs
from clinic.jobs.models import ACTIVE, Job
from clinic.review.models import ModelVersion
from clinic.scoring import access, blinding, rubrics, tables
from clinic.scoring.models import Choice, Rating, Rubric, Study
from clinic.spreadsheets.writer import write_tables
from ml.messages import InputError, gettext_noop

MAX_PAIRS = 1000
MAX_RATERS = 30
# Spare examples replace those for which a model writes nothing, but a model that never writes must not try them all.
DRAWN_PER_PAIR = 3

_REFUSALS = {
    Study.Status.DRAFT: gettext_noop("The study has not been opened yet."),
    Study.Status.OPEN: gettext_noop("The study is being rated, so this is not possible now."),
    Study.Status.CLOSED: gettext_noop("The study is closed, so nothing was changed."),
}


@dataclass(frozen=True)
class Design:
    """What can still be changed in a draft. Without a rubric, raters choose directly."""

    title: str
    question: str
    raters: Collection[User]
    rubric: Rubric | None = None


@dataclass(frozen=True)
class Notes:
    """All that a rater enters beside his choice. Ticks are places in the study's rubric."""

    left_ticks: Sequence[int] = ()
    right_ticks: Sequence[int] = ()
    left_unsafe: bool = False
    right_unsafe: bool = False
    comment: str = ""


@transaction.atomic
def create_model_study(
    *, actor: User, design: Design, size: int, first: ModelVersion, second: ModelVersion | None
) -> Study:
    """Compare `first` with `second`, or else with the originals."""
    authorise(actor, Permission.RUN_STUDIES)
    if second and (second == first or second.track_id != first.track_id):
        raise InputError(gettext_noop("Choose two different versions of the same model."))
    if not first.track.traits.writes_text:
        raise InputError(gettext_noop("Only models that write text can be rated."))
    examples = list(access.usable_examples(actor, first.track).values_list("pk", flat=True))
    if not examples:
        raise InputError(gettext_noop("This model has no held-out examples that you may use. Add examples first."))
    study = _create(actor, design, Study(size=size, first_version=first, second_version=second))
    drawn = blinding.chance.sample(examples, min(len(examples), DRAWN_PER_PAIR * size))
    jobs.enqueue(study.pairs_job_kind, study.pk, owner=actor, study=study.pk, decisions=drawn)
    return study


def create_sheet_study(
    *, actor: User, design: Design, size: int, file: File, first_column: str = "", second_column: str = ""
) -> Study:
    authorise(actor, Permission.RUN_STUDIES)
    study = Study(size=size, first_column=first_column, second_column=second_column, file=store_sheet(file))
    try:
        with transaction.atomic():
            _create(actor, design, study)
            jobs.enqueue(study.pairs_job_kind, study.pk, owner=actor, study=study.pk)
    except Exception:
        data_path(study.file).unlink()
        raise
    return study


@transaction.atomic
def redesign(*, actor: User, study: Study, design: Design) -> None:
    _apply(design, _managed(actor, study, Study.Status.DRAFT))
    audit(actor, "change_study", study)


@transaction.atomic
def open_study(*, actor: User, study: Study) -> None:
    """Freeze the rubric, and give each rater his order and sides."""
    study = _managed(actor, study, Study.Status.DRAFT)
    if not study.ready:
        raise Conflict(gettext_noop("The pairs are not ready yet."))
    raters = list(study.raters.all())
    _check_raters(raters)
    if study.rubric:
        study.rubric_name, study.rubric_items = str(study.rubric), study.rubric.items
    study.status = Study.Status.OPEN
    study.save()
    pair_ids = list(study.pairs.values_list("pk", flat=True))
    for rater in raters:
        Rating.objects.bulk_create(blinding.deal(pair_ids, rater))
    audit(actor, "open_study", study, pairs=len(pair_ids), raters=[rater.pk for rater in raters])


@transaction.atomic
def close_study(*, actor: User, study: Study) -> None:
    study = _managed(actor, study, Study.Status.OPEN)
    study.status, study.closed = Study.Status.CLOSED, timezone.now()
    study.save()
    audit(actor, "close_study", study)
    jobs.enqueue("analyse_study", study.pk, owner=study.owner, study=study.pk)


@transaction.atomic
def delete_study(*, actor: User, study: Study) -> None:
    """A closed study may be the evidence for a promotion, so only an administrator can delete one."""
    closed = [Study.Status.CLOSED] if Permission.ADMINISTER in actor.permissions else []
    # Jobs first, in the order in which a worker takes its locks.
    for job in Job.objects.filter(status__in=ACTIVE, arguments__study=study.pk):
        jobs.cancel(actor=actor, job=job)
    study = _managed(actor, study, Study.Status.DRAFT, *closed)
    audit(actor, "delete_study", study)
    study.delete()
    if study.file:
        transaction.on_commit(lambda: data_path(study.file).unlink(missing_ok=True))


def view_texts(*, actor: User, study: Study) -> bool:
    """Whether a closed study's texts may be shown with its figures. If so, that is audited."""
    if readable := access.may_read_texts(actor, study):
        audit(actor, "view", study)
    return readable


def export_study(*, actor: User, study: Study, out: Path) -> None:
    with transaction.atomic():
        study = _managed(actor, study, Study.Status.CLOSED)
        if not access.may_read_texts(actor, study):
            raise PermissionDenied
        if not study.statistics:
            raise Conflict(gettext_noop("The results are still being worked out."))
        audit(actor, "export_study", study)
    write_tables(out, tables.workbook(study))


def view_pair(*, actor: User, rating: Rating) -> tuple[str, str]:
    """The left and the right text."""
    authorise(actor, Permission.RATE)
    if rating.rater_id != actor.pk:
        raise PermissionDenied
    audit(actor, "view", rating.pair.study, position=rating.position)
    return rating.shown_texts


@transaction.atomic
def rate(*, actor: User, study: Study, position: int, notes: Notes, choice: Choice | None) -> None:
    """Save the notes, and the choice if there is one. With a rubric, the totals overrule left, tie or right."""
    authorise(actor, Permission.RATE)
    if not (rating := study.ratings.filter(rater=actor, position=position).first()):
        raise PermissionDenied
    study = _locked(study, Study.Status.OPEN)
    if not {*notes.left_ticks, *notes.right_ticks} <= set(range(len(study.rubric_items))):
        raise InputError(gettext_noop("A ticked item is not in the rubric."))
    rating.left_ticks, rating.right_ticks = sorted(set(notes.left_ticks)), sorted(set(notes.right_ticks))
    rating.left_unsafe, rating.right_unsafe, rating.comment = notes.left_unsafe, notes.right_unsafe, notes.comment
    rating.choice, rating.saved = choice or rating.choice, timezone.now()
    if study.rubric_items and rating.outcome:
        lead = study.points(rating.left_ticks) - study.points(rating.right_ticks)
        rating.choice = Choice.LEFT if lead > 0 else Choice.RIGHT if lead < 0 else Choice.TIE
    rating.save()
    # An administrator may be a rater too, so the log does not say what was chosen.
    audit(actor, "rate", study, position=position)


@transaction.atomic
def save_rubric(*, actor: User, rubric: Rubric | None, name: str, items: str) -> Rubric:
    """Changing the shipped rubric or a colleague's makes a copy. Studies that have opened keep their own."""
    authorise(actor, Permission.RUN_STUDIES)
    if not rubric or rubric.owner_id != actor.pk:
        rubric = Rubric(owner=actor)
    rubric.name, rubric.items = name, rubrics.parse_items(items)
    rubric.save()
    audit(actor, "save_rubric", rubric)
    return rubric


def _create(actor: User, design: Design, study: Study) -> Study:
    if not 1 <= study.size <= MAX_PAIRS:
        raise InputError(gettext_noop("A study has from 1 to %(limit)s pairs."), limit=MAX_PAIRS)
    study.owner = actor
    _apply(design, study)
    audit(actor, "create_study", study)
    return study


def _apply(design: Design, study: Study) -> None:
    _check_raters(design.raters)
    study.title, study.question, study.rubric = design.title, design.question, design.rubric
    study.save()
    study.raters.set(design.raters)


def _check_raters(raters: Collection[User]) -> None:
    if not 1 <= len(raters) <= MAX_RATERS or not set(raters) <= set(access.possible_raters()):
        message = gettext_noop("Choose from 1 to %(limit)s raters, each an active user with the Expert role.")
        raise InputError(message, limit=MAX_RATERS)


def _managed(actor: User, study: Study, *statuses: Study.Status) -> Study:
    authorise(actor, Permission.RUN_STUDIES if study.owner_id == actor.pk else Permission.ADMINISTER)
    return _locked(study, *statuses)


def _locked(study: Study, *statuses: Study.Status) -> Study:
    """The study as it is now. The lock keeps a rating from being saved while the study closes."""
    study = Study.objects.select_for_update(no_key=True).get(pk=study.pk)
    if study.status not in statuses:
        raise Conflict(_REFUSALS[Study.Status(study.status)])
    return study
