"""Doctors decide which of the words found in a corpus join its dictionary."""

from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers as s

from clinic.accounts.roles import Permission
from clinic.api.operations import Call, operation
from clinic.api.paging import Paging, page_of, paged
from clinic.api.shapes import Input
from clinic.api.v1.cases import CorpusShape
from clinic.cases import actions
from clinic.cases.forms import WordForm
from clinic.cases.models import Corpus
from clinic.review.models import Label


class Word(s.Serializer):
    id = s.IntegerField(source="label_id")
    word = s.CharField(source="label.term")
    before = s.CharField()
    after = s.CharField()
    count = s.IntegerField()
    pmi = s.FloatField()
    left_entropy = s.FloatField()
    right_entropy = s.FloatField()


class WordDecision(Input):
    form = WordForm
    omitted = ("label",)


@operation(Permission.REVIEW, query=Paging, returns=page_of(CorpusShape))
def corpora_with_new_words(request: Call) -> dict[str, Any]:
    """List the corpora whose new words await a doctor."""
    proposed = Label.objects.filter(status=Label.Status.PROPOSED).values("vocabulary")
    waiting = Corpus.objects.filter(track__vocabulary__in=proposed)
    return paged(request, waiting.select_related("owner", "track__vocabulary"), "-pk")


@operation(Permission.REVIEW, query=Paging, returns=page_of(Word))
def new_words(request: Call, corpus_id: int) -> dict[str, Any]:
    """List a corpus's new words."""
    return paged(request, actions.view_words(actor=request.user, corpus=get_object_or_404(Corpus, pk=corpus_id)), "pk")


@operation(Permission.REVIEW, body=WordDecision)
def decide_word(request: Call, corpus_id: int, word_id: int) -> None:
    """Accept a word (`active`), reject it (`retired`), or take that back (`proposed`).

    `seen` is the status that you last saw.
    """
    label = get_object_or_404(get_object_or_404(Corpus, pk=corpus_id).dictionary.labels, pk=word_id)
    actions.decide_word(actor=request.user, label=label, **request.values)
