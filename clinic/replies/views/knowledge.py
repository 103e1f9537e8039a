"""Browsing and changing the graph."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render, resolve_url
from django.utils.http import urlencode
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from clinic.accounts.access import Request, requires
from clinic.accounts.roles import Permission
from clinic.jobs.actions import visible_jobs
from clinic.jobs.models import Status
from clinic.replies import forms
from clinic.replies.actions import knowledge as actions
from clinic.replies.graph import search
from clinic.replies.models import GraphSource, GraphTriple
from clinic.web.forms import bind, form_page, refusals_on
from clinic.web.pages import paginate, query_text

editors = requires(Permission.VOCABULARIES)
TRIPLES = GraphTriple.objects.prefetch_related("source").order_by("pk")


@editors
def triples(request: Request) -> HttpResponse:
    query, disabled = query_text(request), "disabled" in request.GET
    chosen = TRIPLES.filter(disabled=True) if disabled else TRIPLES
    page = paginate(request, search(chosen, query) if query else chosen)
    job = visible_jobs(request.user).filter(kind__in=["import_triples", "remove_triples"]).order_by("pk").last()
    context = {
        "page": page,
        "rows": [(triple, _relation(triple)) for triple in page.rows],
        "query": query,
        "disabled": disabled,
        "sources": GraphSource.objects.filter(removed=False).order_by("pk"),
        "job": job if job and job.status != Status.DONE else None,
    }
    return render(request, "replies/triples.html", context)


@editors
def triple(request: Request, triple_id: int | None = None) -> HttpResponse:
    old = get_object_or_404(GraphTriple, pk=triple_id) if triple_id else None
    initial = {"head": old.head, "relation": _relation(old), "tail": old.tail} if old else {}
    form = bind(forms.TripleForm, request, initial=initial)
    if form.is_valid():
        saved = actions.save_triple(actor=request.user, corrects=old, **form.cleaned_data)
        return redirect(f"{resolve_url('replies:triples')}?{urlencode({'q': saved.head})}")
    return form_page(request, form, title=_("Correct a triple") if old else _("Add a triple"))


@editors
@require_POST
def switch(request: Request, triple_id: int) -> HttpResponse:
    triple = get_object_or_404(TRIPLES, pk=triple_id)
    triple.disabled = "disable" in request.POST
    actions.set_disabled(actor=request.user, triple=triple, disabled=triple.disabled)
    return render(request, "replies/triple.html", {"triple": triple, "relation": _relation(triple)})


@editors
def import_file(request: Request) -> HttpResponse:
    form = bind(forms.TriplesFileForm, request)
    if form.is_valid():
        with refusals_on(form):
            actions.import_triples(actor=request.user, **form.cleaned_data)
            return redirect("replies:triples")
    return form_page(request, form, title=_("Import triples"), button=_("Import"))


@editors
@require_POST
def remove_source(request: Request, source_id: int) -> HttpResponse:
    actions.remove_source(actor=request.user, source=get_object_or_404(GraphSource, pk=source_id))
    return redirect("replies:triples")


def _relation(triple: GraphTriple) -> str:
    return str(forms.RELATIONS.get(triple.relation, triple.relation))
