from django.contrib import messages
from django.db.models import Count, Q
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from clinic.accounts.access import Request, requires
from clinic.accounts.models import User
from clinic.accounts.roles import Permission
from clinic.jobs.models import latest_job
from clinic.review.models import Label, Vocabulary
from clinic.review.models.vocabularies import search_labels
from clinic.terms import actions
from clinic.terms.forms import InterchangeForm, LabelForm, SheetForm, VocabularyForm, label_initial
from clinic.terms.interchange.actions import FILE_NAMES, export_mappings
from clinic.terms.models import SheetImport
from clinic.web.downloads import workbook_download
from clinic.web.forms import bind, form_page, refusals_on
from clinic.web.pages import paginate, query_text

editors = requires(Permission.VOCABULARIES)
VOCABULARIES = Vocabulary.objects.filter(track__capability="terms").select_related("track")


@editors
def vocabularies(request: Request) -> HttpResponse:
    counted = VOCABULARIES.annotate(
        active=Count("labels", filter=Q(labels__status=Label.Status.ACTIVE)),
        proposed=Count("labels", filter=Q(labels__status=Label.Status.PROPOSED)),
    )
    return render(request, "terms/vocabularies.html", {"vocabularies": counted.order_by("pk")})


@editors
def new_vocabulary(request: Request) -> HttpResponse:
    form = bind(VocabularyForm, request)
    if form.is_valid():
        with refusals_on(form):
            vocabulary, sheet = actions.create_from_sheet(actor=request.user, **form.cleaned_data)
            return redirect("terms:sheet", sheet.pk) if sheet else redirect("terms:vocabulary", vocabulary.pk)
    return form_page(request, form, title=_("Add a vocabulary"))


@editors
def vocabulary(request: Request, vocabulary_id: int) -> HttpResponse:
    vocabulary = get_object_or_404(VOCABULARIES, pk=vocabulary_id)
    status = request.GET["status"] if request.GET.get("status") in Label.Status else Label.Status.ACTIVE
    labels, query = vocabulary.labels.filter(status=status), query_text(request)
    counts = dict(vocabulary.labels.values_list("status").annotate(Count("pk")))
    context = {
        "vocabulary": vocabulary,
        "page": paginate(request, search_labels(labels, query) if query else labels.order_by("pk")),
        "query": query,
        "status": status,
        "statuses": [(choice, counts.get(choice, 0)) for choice in Label.Status],
    }
    return render(request, "terms/vocabulary.html", context)


@editors
def label(request: Request, vocabulary_id: int, label_id: int | None = None) -> HttpResponse:
    vocabulary = get_object_or_404(VOCABULARIES, pk=vocabulary_id)
    label = get_object_or_404(vocabulary.labels, pk=label_id) if label_id else None
    form = bind(LabelForm, request, initial=label and label_initial(vars(label)))
    if form.is_valid():
        with refusals_on(form):
            saved = actions.save_term(actor=request.user, vocabulary=vocabulary, label=label, **form.cleaned_data)
            messages.success(request, _("Saved: %(term)s") % {"term": saved.term})
            return redirect("terms:vocabulary", vocabulary.pk)
    return form_page(request, form, title=_("Edit a term") if label else _("Add a term"), intro=vocabulary)


@editors
def interchange(request: Request, vocabulary_id: int) -> HttpResponse | FileResponse:
    vocabulary, form = get_object_or_404(VOCABULARIES, pk=vocabulary_id), bind(InterchangeForm, request)
    if form.is_valid():
        with refusals_on(form):
            return mappings_download(request.user, vocabulary, form)
    intro = _(
        "Every wording that a doctor has confirmed or that was imported as a known pair. "
        "Left out are wrong splits, proposed and retired terms, and wordings that hold a patient's name or number."
    )
    return form_page(request, form, title=f"{_('Export mappings')} · {vocabulary}", intro=intro, button=_("Download"))


def mappings_download(actor: User, vocabulary: Vocabulary, form: InterchangeForm) -> FileResponse:
    name = f"{vocabulary}_{FILE_NAMES[form.cleaned_data['to']]}"
    return workbook_download(
        name, lambda out: export_mappings(actor=actor, vocabulary=vocabulary, out=out, **form.cleaned_data)
    )


@editors
def import_sheet(request: Request, vocabulary_id: int) -> HttpResponse:
    vocabulary = get_object_or_404(VOCABULARIES, pk=vocabulary_id)
    form = bind(SheetForm, request)
    if form.is_valid():
        with refusals_on(form):
            sheet = actions.upload_sheet(actor=request.user, vocabulary=vocabulary, **form.cleaned_data)
            return redirect("terms:sheet", sheet.pk)
    earlier = SheetImport.objects.filter(vocabulary=vocabulary, owner=request.user).defer("changes").order_by("-pk")
    return form_page(request, form, "terms/import.html", vocabulary=vocabulary, sheets=earlier[:20])


@editors
def sheet(request: Request, sheet_id: int) -> HttpResponse:
    sheet = get_object_or_404(SheetImport, pk=sheet_id, owner=request.user)
    if request.method == "POST":
        actions.apply_sheet(actor=request.user, sheet=sheet, retire_absent="retire_absent" in request.POST)
        return redirect("terms:sheet", sheet.pk)
    job = latest_job("apply_sheet", sheet.pk) or latest_job("preview_sheet", sheet.pk)
    return render(request, "terms/sheet.html", {"sheet": sheet, "job": job})


@editors
@require_POST
def withdraw_pairs(request: Request, sheet_id: int) -> HttpResponse:
    sheet = get_object_or_404(SheetImport, pk=sheet_id, owner=request.user)
    actions.withdraw_pairs(actor=request.user, sheet=sheet)
    messages.success(request, _("The imported pairs have been undone."))
    return redirect("terms:vocabulary", sheet.vocabulary_id)
