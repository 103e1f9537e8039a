from django.utils.translation import gettext_lazy as _

from clinic.jobs.kinds import job_kind, warm_up
from clinic.jobs.work import Work
from clinic.review.actions.items import outdate_suggestions
from clinic.review.models import Track
from clinic.review.predictors import predictor
from clinic.terms.models import SheetImport
from clinic.terms.plans import TermsPlan, plan_for
from clinic.training.actions import request_first_model


def load_newest_models() -> None:
    for track in Track.objects.filter(capability="terms").order_by("-pk")[:3]:
        if live := track.live():
            predictor(track, live.version, live.threshold)


warm_up("predict", load_newest_models)


@job_kind("preview_sheet", title=_("Preview a vocabulary update"), queue="cpu")
def preview_sheet(work: Work) -> None:
    sheet = SheetImport.objects.get(pk=work.arguments["sheet"])
    changes = plan_for(sheet).changes()
    with work.commit():
        SheetImport.objects.filter(pk=sheet.pk, applied=False).update(changes=changes)


@job_kind("apply_sheet", title=_("Update a vocabulary"), queue="cpu")
def apply_sheet(work: Work) -> None:
    sheet = SheetImport.objects.get(pk=work.arguments["sheet"])
    if sheet.applied:
        return
    track, plan = sheet.vocabulary.track, plan_for(sheet)
    if isinstance(plan, TermsPlan):
        plan.prepare()
    sheet.changes, sheet.applied = plan.changes(), True
    with work.commit():
        if isinstance(plan, TermsPlan):
            plan.apply(retire_absent=work.arguments["retire_absent"])
            request_first_model(track)
            outdate_suggestions(track, sheet.owner)
        elif plan.new:
            sheet.batch = plan.apply(sheet.owner)
        sheet.save()
