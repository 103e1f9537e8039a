from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from clinic.accounts.access import Request, requires
from clinic.accounts.models import User
from clinic.jobs.models import latest_job
from clinic.records import holdings
from clinic.records.erasure import actions
from clinic.records.erasure.keepers import KEEPERS
from clinic.records.models import Erasure
from clinic.review.models import ModelVersion
from clinic.web.forms import bind, form_page, refusals_on
from clinic.web.pages import paginate

erasers = requires(*actions.MAY_ERASE)


class PatientForm(forms.Form):
    identifier = forms.CharField(
        label=gettext_lazy("Record id"),
        max_length=actions.MAX_ID_LENGTH,
        widget=forms.TextInput({"autocomplete": "off", "autofocus": True}),
        help_text=gettext_lazy("As the files write it, with any leading zeros. It is forgotten when the search ends."),
    )


@erasers
def erasures(request: Request, kind: str = "", holding_id: int = 0) -> HttpResponse:
    within = holdings.owned(request.user, kind, holding_id) if kind else None
    form = bind(PatientForm, request)
    if form.is_valid():
        with refusals_on(form):
            found = actions.find_patient(actor=request.user, within=within, **form.cleaned_data)
            return redirect("records:erasure", found.pk)
    page = paginate(request, actions.visible_erasures(request.user).defer("findings"), size=15)
    rows = [(erasure, KEEPERS.get(erasure.kind)) for erasure in page.rows]
    return form_page(request, form, "records/erasures.html", within=within, page=page, rows=rows)


@erasers
def erasure(request: Request, erasure_id: int) -> HttpResponse:
    """The search, the choice of rows, the work, or what was done."""
    erasure = get_object_or_404(actions.visible_erasures(request.user), pk=erasure_id)
    if request.method == "POST":
        chosen = [int(place) for place in request.POST.getlist("chosen") if place.isdecimal() and len(place) < 9]
        actions.erase_patient(actor=request.user, erasure=erasure, chosen=chosen)
        return redirect("records:erasure", erasure.pk)
    searching = erasure.status == Erasure.Status.SEARCHING
    named = ModelVersion.objects.filter(pk__in=[version["id"] for version in erasure.versions])
    context = {
        "erasure": erasure,
        "keeper": KEEPERS.get(erasure.kind),
        "job": latest_job("find_patient" if searching else "erase", erasure.pk),
        "choosing": erasure.status == Erasure.Status.FOUND and erasure.actor_id == request.user.pk,
        "findings": described(request.user, erasure.findings),
        "existing": set(named.values_list("pk", flat=True)),
    }
    return render(request, "records/erasure.html", context)


def announce(request: Request, erasure: Erasure) -> None:
    """Tell whoever deleted an upload which models still carry what they learnt from it."""
    if names := ", ".join(version["name"] for version in erasure.versions):
        text = _("Erased. These model versions learnt from it, so ask an administrator to retrain: %(names)s")
        messages.warning(request, text % {"names": names})
    else:
        messages.success(request, _("Erased. No model version learnt from it."))


def described(user: User, findings: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A file's name may be a patient's, so it is shown only to those who may open the file."""
    owners = User.objects.in_bulk({found["owner"] for found in findings})
    opened = {
        kind: model.visible_to(user).in_bulk([found["holder"] for found in findings if found["kind"] == kind])
        for kind, model in holdings.kinds().items()
    }
    return [
        found
        | {
            "title": KEEPERS[found["kind"]].title,
            "owner": owners.get(found["owner"]),
            "opened": opened.get(found["kind"], {}).get(found["holder"]),
        }
        for found in findings
    ]
