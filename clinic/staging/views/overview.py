"""The cohort in figures, and the administrator's settings."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from clinic.accounts.access import Request, requires
from clinic.accounts.roles import Permission
from clinic.staging import actions
from clinic.staging.cohort import Cohort, countable_entries
from clinic.staging.forms import SettingsForm
from clinic.staging.models import Source, configuration, enabled_track
from clinic.web.forms import bind, form_page
from clinic.web.pages import query_number


@requires(*actions.MAY_SUBMIT)
def cohort(request: Request) -> HttpResponse:
    """One sheet, or every record that she may see: all of them, for a doctor."""
    track, user = enabled_track(), request.user
    sheets = Source.visible_to(user).filter(ready=True).exclude(file="").order_by("-pk")
    entries = countable_entries(user)
    if source_id := query_number(request, "source"):
        entries = entries.filter(source=get_object_or_404(sheets, pk=source_id))
    cohort = Cohort(entries, configuration().upper_limits)
    context = {"track": track, "cohort": cohort, "sheets": sheets, "source_id": source_id}
    return render(request, "staging/cohort.html", context)


@requires(Permission.ADMINISTER)
def settings(request: Request) -> HttpResponse:
    current = configuration()
    form = bind(SettingsForm, request, initial={"enabled": current.enabled, **current.upper_limits})
    if form.is_valid():
        limits = dict(form.cleaned_data)
        actions.configure(actor=request.user, enabled=limits.pop("enabled"), limits=limits)
        messages.success(request, _("The settings are saved."))
        return redirect("staging:settings")
    return form_page(request, form, "staging/settings.html", track=current.track)
