from django.contrib import messages
from django.db.models.functions import Lower
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from clinic.accounts.access import Request, requires
from clinic.accounts.roles import Permission
from clinic.simplify.actions import glossary as actions
from clinic.simplify.forms import EntryForm, GlossarySheetForm
from clinic.simplify.models import GlossaryEntry, entries_matching
from clinic.web.forms import bind, form_page, refusals_on
from clinic.web.pages import paginate, query_text
from ml.simplify.glossary import Entry, Glossary
from ml.simplify.sentences import is_chinese

editors = requires(Permission.VOCABULARIES)


@editors
def entries(request: Request) -> HttpResponse:
    query, folded = query_text(request), GlossaryEntry.objects.annotate(folded=Lower("term"))
    found = entries_matching(query).annotate(folded=Lower("term"))
    page = paginate(request, found.order_by("model_written", "folded", "pk"))
    namesakes = folded.filter(folded__in=[entry.folded for entry in page.rows])
    glossary = Glossary(map(Entry._make, namesakes.values_list(*Entry._fields)))
    rows = [(entry, len(glossary.meanings(entry.term, is_chinese(entry.plain))) > 1) for entry in page.rows]
    return render(request, "simplify/glossary.html", {"page": page, "rows": rows, "query": query})


@editors
def entry(request: Request, entry_id: int | None = None) -> HttpResponse:
    entry = GlossaryEntry() if entry_id is None else get_object_or_404(GlossaryEntry, pk=entry_id)
    form = bind(EntryForm, request, initial=vars(entry))
    if form.is_valid():
        with refusals_on(form):
            actions.save_entry(actor=request.user, entry=entry, **form.cleaned_data)
            return redirect(reverse("simplify:glossary", query={"q": entry.term}))
    return form_page(request, form, title=_("Glossary entry"))


@editors
@require_POST
def delete(request: Request, entry_id: int) -> HttpResponse:
    actions.delete_entry(actor=request.user, entry=get_object_or_404(GlossaryEntry, pk=entry_id))
    return redirect("simplify:glossary")


@editors
def import_sheet(request: Request) -> HttpResponse:
    form = bind(GlossarySheetForm, request)
    if form.is_valid():
        with refusals_on(form):
            count = actions.import_entries(actor=request.user, **form.cleaned_data)
            messages.success(request, _("Entries imported: %(count)s") % {"count": count})
            return redirect("simplify:glossary")
    return form_page(request, form, title=_("Import glossary entries"))
