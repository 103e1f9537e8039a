"""Synthetic case descriptions: a corpus of real ones, its words, its first model, and the texts that it writes."""

from typing import Any

from django.db.models import Count
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from rest_framework import serializers as s

from clinic.accounts.roles import Permission
from clinic.api.operations import FILE, Call, Waiting, operation
from clinic.api.paging import Paging, page_of, paged
from clinic.api.shapes import Input, JobShape, Translated, checked
from clinic.api.v1.erasure import FullErasure, settled
from clinic.api.waiting import finish, finished
from clinic.cases import actions
from clinic.cases.forms import CorpusForm, DescriptionsForm, OrderForm, TextForm
from clinic.cases.handlers import ATTEMPTS, SEEDS_PER_ORDER
from clinic.cases.models import Corpus, Order, Report
from clinic.errors import Conflict
from clinic.jobs.models import Job, latest_job
from clinic.records.models import Erasure
from clinic.review.models import Item, ModelVersion
from clinic.web.downloads import workbook_download
from ml.cases.corpus import MAX_CHARACTERS
from ml.messages import gettext_noop

RESEARCHERS = Permission.UPLOAD


class CorpusShape(s.Serializer):
    id = s.IntegerField()
    name = s.CharField(source="track")
    owner = s.CharField(source="owner.username")
    track = s.IntegerField(source="track_id")


class FullCorpus(CorpusShape):
    descriptions = s.IntegerField(source="real_items.count")
    words = s.SerializerMethodField(help_text="The dictionary's words, counted by status.")
    live_version = s.IntegerField(source="track.live.version_id", allow_null=True)

    def get_words(self, corpus: Corpus) -> dict[str, int]:
        return dict(corpus.dictionary.labels.values_list("status").annotate(Count("pk")))


class NewCorpus(Input):
    form = CorpusForm


class Descriptions(Input):
    form = DescriptionsForm


class NewOrder(Input):
    form = OrderForm


class SyntheticText(s.Serializer):
    id = s.IntegerField()
    label: Any = s.SerializerMethodField(help_text="Keep it with the text.")
    topic = s.CharField(source="text")
    text = s.CharField(source="current_answer.output.text")
    warnings = s.ListField(child=Translated(), source="current_answer.output.reasons")
    seen = s.IntegerField(source="decision_id", allow_null=True, help_text="Not null once you have accepted it.")

    def get_label(self, item: Item) -> str:
        return _("Synthetic: not a real patient")


class OrderShape(s.Serializer):
    id = s.IntegerField()
    texts = SyntheticText(many=True)
    failed = s.IntegerField(help_text="How many found no draw that passed the guards.")
    reasons = s.ListField(child=Translated())


class Acceptance(Input):
    form = TextForm
    text = s.CharField(max_length=MAX_CHARACTERS)


class ReportShape(s.Serializer):
    metrics = s.DictField()


@operation(RESEARCHERS, query=Paging, returns=page_of(CorpusShape))
def corpora(request: Call) -> dict[str, Any]:
    """List your corpora and those shared with you."""
    return paged(request, Corpus.visible_to(request.user).select_related("track__vocabulary"), "-pk")


@operation(RESEARCHERS, body=NewCorpus, query=Waiting, returns=FullCorpus, status=201)
def create_corpus(request: Call) -> Corpus:
    """Upload real descriptions as a new corpus.

    They are for training, so `cleared` must be true.
    """
    corpus = actions.create_corpus(actor=request.user, name=request.values["name"], **_files(request))
    return _imported(request, corpus)


@operation(RESEARCHERS, query=Waiting, returns=FullCorpus)
def corpus(request: Call, corpus_id: int) -> Corpus:
    """Get a corpus once its first file is imported."""
    return _imported(request, _visible(request, corpus_id))


@operation(RESEARCHERS, query=Waiting, returns=FullErasure)
def delete_corpus(request: Call, corpus_id: int) -> Erasure:
    """Erase a corpus, with the models, texts and studies made from it."""
    return settled(request, actions.delete_corpus(actor=request.user, corpus=_visible(request, corpus_id)))


@operation(RESEARCHERS, body=Descriptions, query=Waiting, returns=JobShape)
def add_descriptions(request: Call, corpus_id: int) -> Job:
    """Add another file of descriptions."""
    corpus = _visible(request, corpus_id)
    return finished(request, actions.add_descriptions(actor=request.user, corpus=corpus, **_files(request)))


@operation(RESEARCHERS, query=Waiting, returns=JobShape)
def find_words(request: Call, corpus_id: int) -> Job:
    """Find new words, for a doctor to accept."""
    return finished(request, actions.find_words(actor=request.user, corpus=_visible(request, corpus_id)))


@operation(RESEARCHERS, query=Waiting, returns=JobShape)
def train_first_model(request: Call, corpus_id: int) -> Job:
    """Train the corpus's first model.

    Later ones are an administrator's to train and promote.
    """
    corpus = _visible(request, corpus_id)
    if corpus.track.versions.exists():
        raise Conflict(gettext_noop("The corpus already has a model. An administrator can train another."))
    actions.train_first_model(actor=request.user, corpus=corpus)
    return finished(request, corpus.track.runs.latest("pk").job)


@operation(RESEARCHERS, body=NewOrder, query=Waiting, returns=OrderShape, status=201)
def order_texts(request: Call, corpus_id: int) -> Order:
    """Write synthetic texts."""
    corpus = _visible(request, corpus_id)
    return _written(
        request, corpus, actions.order_texts(actor=request.user, corpus=corpus, **request.values).arguments["order"]
    )


@operation(RESEARCHERS, query=Waiting, returns=OrderShape)
def order(request: Call, corpus_id: int, order_id: int) -> Order:
    """Get the texts of one order."""
    return _written(request, _visible(request, corpus_id), order_id)


@operation(RESEARCHERS, query=Paging, returns=page_of(SyntheticText))
def synthetic_texts(request: Call, corpus_id: int) -> dict[str, Any]:
    """List the corpus's synthetic texts, newest first."""
    return paged(request, actions.view_texts(actor=request.user, corpus=_visible(request, corpus_id)), "-pk")


@operation(RESEARCHERS, body=Acceptance, returns=SyntheticText)
def accept_text(request: Call, corpus_id: int, text_id: int) -> Item:
    """Accept a text, as it is or edited.

    An edit passes the same guards as the model's own text.
    """
    corpus = _visible(request, corpus_id)
    item = get_object_or_404(corpus.synthetic_items(), pk=text_id)
    actions.accept_text(actor=request.user, corpus=corpus, item=item, **request.values)
    return get_object_or_404(corpus.synthetic_items(), pk=text_id)


@operation(RESEARCHERS)
def discard_text(request: Call, corpus_id: int, text_id: int) -> None:
    """Take back a text's acceptance or, if it has none, discard it."""
    corpus = _visible(request, corpus_id)
    actions.discard_text(
        actor=request.user, corpus=corpus, item=get_object_or_404(corpus.synthetic_items(), pk=text_id)
    )


@operation(RESEARCHERS, returns=FILE)
def export_texts(request: Call, corpus_id: int) -> FileResponse:
    """Download the synthetic texts as a workbook."""
    corpus = _visible(request, corpus_id)
    name = f"{_('Synthetic text')}_{corpus}.xlsx"
    return workbook_download(name, lambda out: actions.export_texts(actor=request.user, corpus=corpus, out=out))


@operation(RESEARCHERS, query=Waiting, returns=ReportShape)
def score_version(request: Call, corpus_id: int, version_id: int) -> Report:
    """Score a version on held-out descriptions."""
    corpus = _visible(request, corpus_id)
    version = get_object_or_404(corpus.track.versions, pk=version_id)
    actions.request_report(actor=request.user, corpus=corpus, version=version)
    return _report(request, corpus, version)


@operation(RESEARCHERS, query=Waiting, returns=ReportShape)
def version_score(request: Call, corpus_id: int, version_id: int) -> Report:
    """Get a version's last score."""
    corpus = _visible(request, corpus_id)
    return _report(request, corpus, get_object_or_404(corpus.track.versions, pk=version_id))


def _visible(request: Call, corpus_id: int) -> Corpus:
    return get_object_or_404(Corpus.visible_to(request.user).select_related("track__vocabulary"), pk=corpus_id)


def _files(request: Call) -> dict[str, Any]:
    values = checked(DescriptionsForm(request.values, request.FILES)).cleaned_data
    return {name: values[name] for name in ("file", "dictionary")}


def _imported(request: Call, corpus: Corpus) -> Corpus:
    if not corpus.imported_sources().exists():
        finish(request, latest_job("import_corpus", corpus.pk), "corpus", corpus.pk)
    return corpus


def _written(request: Call, corpus: Corpus, order_id: int) -> Order:
    order = get_object_or_404(corpus.orders, pk=order_id)
    finish(request, latest_job("write_cases", order.pk), "order", corpus.pk, order.pk)
    order.refresh_from_db()
    # A text's key holds its seed, and each order has a range of seeds to itself.
    keys = [f"synthetic:{order.pk * SEEDS_PER_ORDER + draw}" for draw in range(order.count * ATTEMPTS)]
    vars(order)["texts"] = actions.view_texts(actor=request.user, corpus=corpus).filter(key__in=keys).reverse()
    return order


def _report(request: Call, corpus: Corpus, version: ModelVersion) -> Report:
    finish(request, latest_job("report_cases", version.pk), "score_version", corpus.pk, version.pk)
    return get_object_or_404(Report, version=version)
