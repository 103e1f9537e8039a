from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.core.files import File
from django.db.models import Count, Exists, OuterRef, Q
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from clinic.accounts.access import Request, requires
from clinic.accounts.roles import Permission
from clinic.cases import actions
from clinic.cases.apps import METRIC_NAMES
from clinic.cases.forms import CorpusForm, DescriptionsForm, OrderForm, TextForm, WordForm
from clinic.cases.models import Corpus, Report
from clinic.jobs.models import latest_job
from clinic.records.marking import marked
from clinic.review.models import Item, Label
from clinic.web.downloads import workbook_download
from clinic.web.forms import bind, cleaned, form_page, refusals_on
from clinic.web.pages import paginate, query_number
from ml.cases.clinical import term_spans
from ml.messages import InputError, gettext_noop
from ml.segmentation import Dictionary

researchers = requires(Permission.UPLOAD)
TEXTS_A_PAGE = 20
WORDS_SHOWN = 12


def _visible(request: Request, corpus_id: int) -> Corpus:
    return get_object_or_404(Corpus.visible_to(request.user).select_related("track__vocabulary"), pk=corpus_id)


@requires(Permission.UPLOAD, Permission.REVIEW)
def corpora(request: Request) -> HttpResponse:
    form = bind(CorpusForm, request)
    if form.is_valid():
        with refusals_on(form):
            values = {name: form.cleaned_data[name] for name in ("name", "file", "dictionary")}
            return redirect("cases:corpus", actions.create_corpus(actor=request.user, **values).pk)
    proposed = Count("track__vocabulary__labels", filter=Q(track__vocabulary__labels__status=Label.Status.PROPOSED))
    listed = Corpus.objects.select_related("track__vocabulary", "owner").annotate(proposed=proposed)
    listed = listed.annotate(opens=Exists(Corpus.visible_to(request.user).filter(pk=OuterRef("pk"))))
    shown = Q(opens=True) | (Q(proposed__gt=0) if Permission.REVIEW in request.user.permissions else Q())
    return form_page(request, form, "cases/corpora.html", corpora=listed.filter(shown).order_by("-pk"))


@researchers
@require_POST
def sample(request: Request) -> HttpResponse:
    name = f"肺癌示例 {request.user.username}"[:60]
    if not (corpus := request.user.corpora.filter(track__vocabulary__name=name).first()):
        with (settings.PACKAGE_DIR / "starter" / "lung-cancer-cases.tsv").open("rb") as file:
            corpus = actions.create_corpus(
                actor=request.user, name=name, file=File(file), dictionary=None, model_written=True
            )
    return redirect("cases:corpus", corpus.pk)


@researchers
def corpus(request: Request, corpus_id: int) -> HttpResponse:
    """The steps before writing: descriptions, words, and a model."""
    corpus = _visible(request, corpus_id)
    form = bind(DescriptionsForm, request)
    if form.is_valid():
        with refusals_on(form):
            files = {name: form.cleaned_data[name] for name in ("file", "dictionary")}
            actions.add_descriptions(actor=request.user, corpus=corpus, **files)
            return redirect("cases:corpus", corpus.pk)
    context = {
        "corpus": corpus,
        "mine": corpus.owner_id == request.user.pk,
        "descriptions": corpus.real_items().count(),
        "sources": corpus.imported_sources().order_by("pk"),
        "importing": latest_job("import_corpus", corpus.pk),
        "finding": latest_job("find_words", corpus.pk),
        "training": latest_job("train", corpus.track_id),
        "words": dict(corpus.dictionary.labels.values_list("status").annotate(Count("pk"))),
        "live": corpus.track.live(),
        "versions": corpus.track.versions.order_by("-number"),
    }
    return form_page(request, form, "cases/corpus.html", **context)


@researchers
@require_POST
def find_words(request: Request, corpus_id: int) -> HttpResponse:
    actions.find_words(actor=request.user, corpus=_visible(request, corpus_id))
    return redirect("cases:corpus", corpus_id)


@researchers
@require_POST
def train(request: Request, corpus_id: int) -> HttpResponse:
    actions.train_first_model(actor=request.user, corpus=_visible(request, corpus_id))
    return redirect("cases:corpus", corpus_id)


@researchers
@require_POST
def delete(request: Request, corpus_id: int) -> HttpResponse:
    erasure = actions.delete_corpus(actor=request.user, corpus=_visible(request, corpus_id))
    return redirect("records:erasure", erasure.pk)


@requires(Permission.REVIEW)
def words(request: Request, track_id: int) -> HttpResponse:
    corpus, last = get_object_or_404(Corpus, track=track_id), None
    if request.method == "POST":
        form = cleaned(WordForm(request.POST))
        last = get_object_or_404(corpus.dictionary.labels, pk=form.pop("label"))
        actions.decide_word(actor=request.user, label=last, **form)
    waiting = actions.view_words(actor=request.user, corpus=corpus)
    context = {
        "corpus": corpus,
        "words": waiting[:WORDS_SHOWN],
        "count": waiting.count(),
        "last": last if last and last.status != Label.Status.PROPOSED else None,
    }
    return render(request, "cases/words.html", context)


@researchers
def texts(request: Request, corpus_id: int) -> HttpResponse:
    corpus = _visible(request, corpus_id)
    order = corpus.orders.last()
    form = bind(OrderForm, request, initial=vars(order) if order else None)
    if form.is_valid():
        with refusals_on(form):
            actions.order_texts(actor=request.user, corpus=corpus, **form.cleaned_data)
            return redirect("cases:texts", corpus.pk)
    page = paginate(request, actions.view_texts(actor=request.user, corpus=corpus), TEXTS_A_PAGE)
    topics = corpus.real_items().exclude(text="").values_list("text").annotate(n=Count("pk")).order_by("-n")
    context = {
        "corpus": corpus,
        "page": page,
        "texts": _texts(corpus, page.rows),
        "topics": topics[:50],
        "order": order,
        "job": order and latest_job("write_cases", order.pk),
        "live": corpus.track.live(),
    }
    return form_page(request, form, "cases/texts.html", **context)


@researchers
def arrivals(request: Request, corpus_id: int) -> HttpResponse:
    """Texts written since the newest on the page. They are added above it, so that an edit under way is kept."""
    corpus = _visible(request, corpus_id)
    order = corpus.orders.last()
    job = order and latest_job("write_cases", order.pk)
    items = list(corpus.synthetic_items().filter(pk__gt=query_number(request, "after") or 0)[:200])
    context = {"corpus": corpus, "texts": _texts(corpus, items), "order": order, "job": job}
    return render(request, "cases/arrivals.html", {**context, "after": query_number(request, "after")})


@researchers
@require_POST
def text(request: Request, corpus_id: int, item_id: int) -> HttpResponse:
    corpus = _visible(request, corpus_id)
    item, form = get_object_or_404(corpus.synthetic_items(), pk=item_id), cleaned(TextForm(request.POST))
    if "discard" in request.POST:
        actions.discard_text(actor=request.user, corpus=corpus, item=item)
    elif form["text"]:
        actions.accept_text(actor=request.user, corpus=corpus, item=item, **form)
    else:
        raise InputError(gettext_noop("The description is empty."))
    remaining = _texts(corpus, corpus.synthetic_items().filter(pk=item_id))
    return render(request, "cases/list.html", {"corpus": corpus, "texts": remaining})


@researchers
def export(request: Request, corpus_id: int) -> FileResponse:
    corpus = _visible(request, corpus_id)
    name = f"{_('Synthetic text')}_{corpus}.xlsx"
    return workbook_download(name, lambda out: actions.export_texts(actor=request.user, corpus=corpus, out=out))


@researchers
def report(request: Request, corpus_id: int, version_id: int) -> HttpResponse:
    corpus = _visible(request, corpus_id)
    version = get_object_or_404(corpus.track.versions, pk=version_id)
    if request.method == "POST":
        actions.request_report(actor=request.user, corpus=corpus, version=version)
        return redirect("cases:report", corpus.pk, version.pk)
    metrics = Report.objects.filter(version=version).values_list("metrics", flat=True).first() or {}
    rows = [
        (name, metrics[key], metrics.get("baseline", {}).get(key), metrics.get("real", {}).get(key))
        for key, name in METRIC_NAMES.items()
        if key in metrics
    ]
    context = {"corpus": corpus, "version": version, "rows": rows, "job": latest_job("report_cases", version.pk)}
    return render(request, "cases/report.html", context)


def _texts(corpus: Corpus, items: Iterable[Item]) -> list[dict[str, Any]]:
    dictionary = Dictionary(corpus.dictionary.active_labels().values_list("term", flat=True))
    shown = []
    for item in items:
        assert item.current_answer
        output = item.current_answer.output
        spans = [(start, end, True) for start, end in term_spans(output["text"], dictionary)]
        shown.append({"item": item, "output": output, "pieces": marked(output["text"], spans)})
    return shown
