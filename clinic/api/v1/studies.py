"""Running an expert study. Until it closes, nothing here shows a text or an answer."""

from typing import Any

from django.db.models import Count, Q
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from rest_framework import serializers as s

from clinic.accounts.roles import Permission
from clinic.api.operations import FILE, Call, Waiting, operation
from clinic.api.paging import Paging, page_of, paged
from clinic.api.shapes import Input, Person, ShortList, checked, id_field
from clinic.api.waiting import finish
from clinic.jobs.models import latest_job
from clinic.scoring import access, actions
from clinic.scoring.forms import ORIGINALS, DesignForm, ModelStudyForm, RubricForm, SheetStudyForm
from clinic.scoring.models import Rubric, Study
from clinic.scoring.rubrics import all_rubrics
from clinic.web.downloads import workbook_download

ORGANISERS = Permission.RUN_STUDIES


class Design(Input):
    form: Any = DesignForm
    raters = ShortList(child=id_field(), min_length=1, max_length=actions.MAX_RATERS)
    rubric = id_field(default=None, allow_null=True, help_text="Without one, raters choose directly.")


class ModelStudy(Design):
    form = ModelStudyForm
    first = id_field(help_text="A model version. Wins and losses are counted for it.")
    second = id_field(default=None, allow_null=True, help_text="Another version, or else the held-out originals.")


class SheetStudy(Design):
    form = SheetStudyForm


class StudyShape(s.ModelSerializer):
    first_name = s.CharField()
    second_name = s.CharField()

    class Meta:
        model = Study
        fields: tuple[str, ...] = (
            "id",
            "title",
            "question",
            "status",
            "first_name",
            "second_name",
            "rubric",
            "created",
        )


class Rater(Person):
    answered = s.IntegerField()


class FullStudy(StudyShape):
    pairs = s.IntegerField(source="pairs.count")
    raters = Rater(many=True, source="progress")
    statistics = s.DictField(allow_null=True, help_text="Once it has closed: wins, ties, losses and agreement.")

    class Meta(StudyShape.Meta):
        fields = (*StudyShape.Meta.fields, "pairs", "raters", "statistics")


class StudyFilter(Paging):
    status = s.ChoiceField(Study.Status.values, required=False)


class RubricShape(s.Serializer):
    id = s.IntegerField()
    name = s.CharField(source="__str__")
    items = s.ListField(child=s.ListField(), help_text="Pairs of name and points.")


class NewRubric(Input):
    form = RubricForm


class UsableVersion(s.Serializer):
    id = s.IntegerField()
    model = s.CharField(source="track")
    number = s.IntegerField()
    method = s.CharField()


class StudyChoices(s.Serializer):
    raters = Person(many=True)
    rubrics = RubricShape(many=True)
    versions = UsableVersion(many=True)


@operation(ORGANISERS, query=StudyFilter, returns=page_of(StudyShape))
def studies(request: Call) -> dict[str, Any]:
    """List your studies, newest first.

    An administrator sees everyone's.
    """
    return paged(request, access.managed_studies(request.user).filter(**request.given("status")), "-pk")


@operation(ORGANISERS, returns=StudyChoices)
def study_choices(request: Call) -> dict[str, Any]:
    """List the raters, rubrics and model versions that you can make a study of."""
    versions = access.usable_versions(request.user).select_related("track__vocabulary")
    return {"raters": access.possible_raters(), "rubrics": all_rubrics(), "versions": versions}


@operation(ORGANISERS, body=ModelStudy, query=Waiting, returns=FullStudy, status=201)
def create_model_study(request: Call) -> Study:
    """Draft a study of a model version."""
    given: dict[str, Any] = request.values | {"second": request.values["second"] or ORIGINALS}
    form = checked(ModelStudyForm(access.usable_versions(request.user), data=given))
    study = actions.create_model_study(actor=request.user, design=form.design(), size=given["size"], **form.sources())
    return _settled(request, study.pk)


@operation(ORGANISERS, body=SheetStudy, query=Waiting, returns=FullStudy, status=201)
def create_sheet_study(request: Call) -> Study:
    """Draft a study of a sheet of pairs."""
    given = request.values
    form = checked(SheetStudyForm(data=given, files=given))
    study = actions.create_sheet_study(actor=request.user, design=form.design(), size=given["size"], **form.sources())
    return _settled(request, study.pk)


@operation(ORGANISERS, query=Waiting, returns=FullStudy)
def study(request: Call, study_id: int) -> Study:
    """Get a study's progress, or its results once it has closed."""
    return _settled(request, study_id)


@operation(ORGANISERS, body=Design)
def redesign_study(request: Call, study_id: int) -> None:
    """Change a draft's title, question, raters and rubric."""
    study = _managed(request, study_id)
    actions.redesign(actor=request.user, study=study, design=checked(DesignForm(data=request.values)).design())


@operation(ORGANISERS)
def open_study(request: Call, study_id: int) -> None:
    """Open a draft to its raters."""
    actions.open_study(actor=request.user, study=_managed(request, study_id))


@operation(ORGANISERS, query=Waiting, returns=FullStudy)
def close_study(request: Call, study_id: int) -> Study:
    """Close a study for good, and work out its results."""
    actions.close_study(actor=request.user, study=_managed(request, study_id))
    return _settled(request, study_id)


@operation(ORGANISERS)
def delete_study(request: Call, study_id: int) -> None:
    """Delete a draft or, as an administrator, a closed study."""
    actions.delete_study(actor=request.user, study=_managed(request, study_id))


@operation(ORGANISERS, returns=FILE)
def export_study(request: Call, study_id: int) -> FileResponse:
    """Download a closed study's texts, ratings and statistics as a workbook."""
    study, name = _managed(request, study_id), f"study-{study_id}.xlsx"
    return workbook_download(name, lambda out: actions.export_study(actor=request.user, study=study, out=out))


@operation(ORGANISERS, body=NewRubric, returns=RubricShape, status=201)
def create_rubric(request: Call) -> Rubric:
    """Add a rubric."""
    return actions.save_rubric(actor=request.user, rubric=None, **request.values)


def _managed(request: Call, study_id: int) -> Study:
    return get_object_or_404(access.managed_studies(request.user), pk=study_id)


def _settled(request: Call, study_id: int) -> Study:
    study = _managed(request, study_id)
    finish(request, latest_job("analyse_study" if study.closed else study.pairs_job_kind, study.pk), "study", study.pk)
    study = _managed(request, study_id)
    counts = dict(study.ratings.values_list("rater").annotate(count=Count("pk", filter=~Q(choice=""))))
    raters = study.raters.order_by("pk").values("id", "username", "name")
    vars(study)["progress"] = [{**rater, "answered": counts.get(rater["id"], 0)} for rater in raters]
    return study
