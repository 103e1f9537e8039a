from django.utils.translation import gettext_lazy as _

from clinic.jobs.kinds import job_kind, warm_up
from clinic.jobs.work import Work
from clinic.review.actions.items import outdate_suggestions
from clinic.review.predictors import load_live
from clinic.terms.models import SheetImport
from clinic.terms.plans import TermsPlan, plan_for
from clinic.training.actions import request_first_model

warm_up("predict", lambda: load_live("terms"))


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
