"""The pages of those who run a study."""

from django.contrib import messages
from django.db.models import Count, F, Q
from django.forms.models import model_to_dict
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from clinic.accounts.access import Request, requires
from clinic.accounts.roles import Permission
from clinic.jobs.models import latest_job
from clinic.scoring import access, actions, results, tables
from clinic.scoring.forms import DesignForm, ModelStudyForm, RubricForm, SheetStudyForm
from clinic.scoring.models import Study
from clinic.scoring.rubrics import all_rubrics
from clinic.web.downloads import workbook_download
from clinic.web.forms import bind, form_page, refusals_on
from clinic.web.pages import paginate

organisers = requires(Permission.RUN_STUDIES)


@requires(Permission.RUN_STUDIES, Permission.RATE)
def studies(request: Request) -> HttpResponse:
    if Permission.RUN_STUDIES not in request.user.permissions:
        return render(request, "scoring/studies.html")
    page = paginate(request, access.managed_studies(request.user).defer("statistics").order_by("-pk"))
    return render(request, "scoring/studies.html", {"page": page, "rubrics": all_rubrics()})


@organisers
def new(request: Request) -> HttpResponse:
    """`?first=<version id>&second=<version id or originals>` fills the form in."""
    versions = access.usable_versions(request.user)
    initial = {side: request.GET.get(side) for side in ("first", "second")}
    form = bind(ModelStudyForm, request, versions=versions, initial=initial)
    if first := form.versions.get(initial["first"] or ""):
        # Raters see the title, and the name of a method would tell them what to look for.
        form.initial["title"] = str(first.track)
    if form.is_valid():
        with refusals_on(form):
            size = form.cleaned_data["size"]
            study = actions.create_model_study(actor=request.user, design=form.design(), size=size, **form.sources())
            return redirect("scoring:study", study.pk)
    return form_page(request, form, "scoring/new.html", from_models=True, unusable=initial["first"] and not first)


@organisers
def new_from_sheet(request: Request) -> HttpResponse:
    form = bind(SheetStudyForm, request)
    if form.is_valid():
        with refusals_on(form):
            size = form.cleaned_data["size"]
            study = actions.create_sheet_study(actor=request.user, design=form.design(), size=size, **form.sources())
            return redirect("scoring:study", study.pk)
    return form_page(request, form, "scoring/new.html")


@organisers
def study(request: Request, study_id: int) -> HttpResponse:
    """Until the study closes this shows no text and no answer, because whoever runs it may be one of its raters."""
    study = _study(request, study_id)
    if study.statistics:
        return _results(request, study)
    answered = study.ratings.values_list("rater").annotate(count=Count("pk", filter=~Q(choice="")))
    counts = dict(answered)
    context = {
        "study": study,
        "pairs": study.pairs.count(),
        "raters": [(rater, counts.get(rater.pk, 0)) for rater in study.raters.order_by("pk")],
        "job": latest_job("analyse_study" if study.closed else study.pairs_job_kind, study.pk),
    }
    return render(request, "scoring/study.html", context)


def _results(request: Request, study: Study) -> HttpResponse:
    if not (readable := actions.view_texts(actor=request.user, study=study)):
        messages.info(request, _("The texts come from a corpus that is not shared with you, so no pair is listed."))
    unsafe = results.reported_unsafe(study)
    context = {
        "study": study,
        "summaries": tables.summaries(study),
        "sign_test": tables.sign_test(study),
        "agreement": tables.agreement(study),
        "cohen": tables.cohen(study),
        "sides": tables.sides(study),
        "identical": study.pairs.filter(first=F("second")).exclude(first="").count(),
        "disputed": results.most_disputed(study) if readable else [],
        "page": paginate(request, unsafe if readable else unsafe.none(), size=10),
    }
    return render(request, "scoring/results.html", context)


@organisers
def edit(request: Request, study_id: int) -> HttpResponse:
    study = _study(request, study_id)
    form = bind(DesignForm, request, initial=model_to_dict(study, DesignForm.base_fields))
    if form.is_valid():
        with refusals_on(form):
            actions.redesign(actor=request.user, study=study, design=form.design())
            return redirect("scoring:study", study.pk)
    return form_page(request, form, title=study.title)


@organisers
@require_POST
def open_study(request: Request, study_id: int) -> HttpResponse:
    actions.open_study(actor=request.user, study=_study(request, study_id))
    return redirect("scoring:study", study_id)


@organisers
@require_POST
def close(request: Request, study_id: int) -> HttpResponse:
    actions.close_study(actor=request.user, study=_study(request, study_id))
    return redirect("scoring:study", study_id)


@organisers
@require_POST
def delete(request: Request, study_id: int) -> HttpResponse:
    actions.delete_study(actor=request.user, study=_study(request, study_id))
    return redirect("scoring:studies")


@organisers
def export(request: Request, study_id: int) -> FileResponse:
    study, name = _study(request, study_id), f"study-{study_id}.xlsx"
    return workbook_download(name, lambda out: actions.export_study(actor=request.user, study=study, out=out))


@organisers
def rubric(request: Request, rubric_id: int | None = None) -> HttpResponse:
    rubric = get_object_or_404(all_rubrics(), pk=rubric_id) if rubric_id else None
    intro, initial = _("Studies that have already opened keep the rubric as it was."), {}
    if rubric:
        initial = {"name": str(rubric), "items": "\n".join(f"{name} {points}" for name, points in rubric.items)}
        if rubric.owner != request.user:
            intro = _("This rubric is not yours, so saving makes a copy.")
            initial["name"] = _("Copy of %(name)s") % {"name": rubric}
    form = bind(RubricForm, request, initial=initial)
    if form.is_valid():
        with refusals_on(form):
            actions.save_rubric(actor=request.user, rubric=rubric, **form.cleaned_data)
            return redirect("scoring:studies")
    return form_page(request, form, title=_("Rubric"), intro=intro)


def _study(request: Request, study_id: int) -> Study:
    return get_object_or_404(access.managed_studies(request.user), pk=study_id)
