from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers as s

from clinic.accounts.roles import Permission
from clinic.api.operations import Call, Waiting, operation
from clinic.api.paging import Paging, Search, page_of, paged
from clinic.api.shapes import Input, ShortList, Translated, checked
from clinic.api.waiting import finish
from clinic.jobs.models import latest_job
from clinic.review.models import Label, Vocabulary
from clinic.review.models.vocabularies import MAX_TERM_LENGTH, search_labels
from clinic.terms import actions
from clinic.terms.forms import LabelForm, SheetForm, VocabularyForm, label_initial
from clinic.terms.models import SheetImport
from clinic.terms.views.vocabularies import VOCABULARIES

EDITORS = Permission.VOCABULARIES


class VocabularyShape(s.ModelSerializer):
    track = s.IntegerField(source="track.pk", help_text="Its line of models.")

    class Meta:
        model = Vocabulary
        fields = ("id", "name", "kind", "model_written", "track")


class VocabularyFilter(Paging):
    name = s.CharField(max_length=60, required=False)
    kind = s.ChoiceField(Vocabulary.Kind.values, required=False)


class NewVocabulary(Input):
    form = VocabularyForm
    omitted = ("file",)


class TermShape(s.ModelSerializer):
    synonyms = s.ListField(child=s.CharField())

    class Meta:
        model = Label
        fields = ("id", "term", "code", "synonyms", "status")


class TermFilter(Search):
    status = s.ChoiceField(Label.Status.values, default=Label.Status.ACTIVE.value)


class NewTerm(Input):
    form = LabelForm
    synonyms = ShortList(child=s.CharField(max_length=MAX_TERM_LENGTH), max_length=1000, default=list)
    status = s.ChoiceField(Label.Status.values, default=Label.Status.ACTIVE.value)


class NewSheet(Input):
    form = SheetForm


class Applying(Input):
    retire_absent = s.BooleanField(default=False, help_text="Retire the terms that the sheet lacks.")


class Change(s.Serializer):
    title = Translated()
    count = s.IntegerField()
    lines = s.ListField(child=s.CharField(), help_text="The first few.")


class SheetShape(s.ModelSerializer):
    changes = Change(many=True, allow_null=True)

    class Meta:
        model = SheetImport
        fields = ("id", "vocabulary", "name", "holds", "applied", "changes")


@operation(EDITORS, query=VocabularyFilter, returns=page_of(VocabularyShape))
def vocabularies(request: Call) -> dict[str, Any]:
    """List the vocabularies."""
    return paged(request, VOCABULARIES.filter(**request.given("name", "kind")), "pk")


@operation(EDITORS, body=NewVocabulary, returns=VocabularyShape, status=201)
def create_vocabulary(request: Call) -> Vocabulary:
    """Add an empty vocabulary."""
    return actions.create_vocabulary(actor=request.user, **request.values)


@operation(EDITORS, query=TermFilter, returns=page_of(TermShape))
def terms(request: Call, vocabulary_id: int) -> dict[str, Any]:
    """List a vocabulary's standard terms.

    A search by characters, pinyin, initials or code gives one page, closest first.
    """
    labels = get_object_or_404(VOCABULARIES, pk=vocabulary_id).labels.filter(status=request.options["status"])
    if query := request.options["q"]:
        return {"results": search_labels(labels, query)[: request.options["limit"]], "next": None}
    return paged(request, labels, "pk")


@operation(EDITORS, body=NewTerm, returns=TermShape, status=201)
def create_term(request: Call, vocabulary_id: int) -> Label:
    """Add a standard term."""
    return _save(request, get_object_or_404(VOCABULARIES, pk=vocabulary_id), None)


@operation(EDITORS, body=NewTerm, returns=TermShape)
def change_term(request: Call, vocabulary_id: int, term_id: int) -> Label:
    """Change, accept or retire a standard term.

    Earlier decisions follow a renamed term.
    """
    vocabulary = get_object_or_404(VOCABULARIES, pk=vocabulary_id)
    return _save(request, vocabulary, get_object_or_404(vocabulary.labels, pk=term_id))


def _save(request: Call, vocabulary: Vocabulary, label: Label | None) -> Label:
    form = checked(LabelForm(label_initial((vars(label) if label else {}) | request.values)))
    return actions.save_term(actor=request.user, vocabulary=vocabulary, label=label, **form.cleaned_data)


@operation(EDITORS, body=NewSheet, query=Waiting, returns=SheetShape)
def upload_sheet(request: Call, vocabulary_id: int) -> SheetImport:
    """Upload a sheet of terms or known pairs, and see what it would change."""
    vocabulary = get_object_or_404(VOCABULARIES, pk=vocabulary_id)
    return _settled(request, actions.upload_sheet(actor=request.user, vocabulary=vocabulary, **request.values))


@operation(EDITORS, query=Waiting, returns=SheetShape)
def sheet(request: Call, sheet_id: int) -> SheetImport:
    """Get what your sheet would change, or has changed."""
    return _settled(request, _own_sheet(request, sheet_id))


@operation(EDITORS, body=Applying, query=Waiting, returns=SheetShape)
def apply_sheet(request: Call, sheet_id: int) -> SheetImport:
    """Make your sheet's changes.

    Known pairs are used for training.
    """
    sheet = _own_sheet(request, sheet_id)
    actions.apply_sheet(actor=request.user, sheet=sheet, **request.values)
    return _settled(request, sheet)


@operation(EDITORS)
def withdraw_pairs(request: Call, sheet_id: int) -> None:
    """Undo your import of known pairs, except where a doctor has decided since."""
    actions.withdraw_pairs(actor=request.user, sheet=_own_sheet(request, sheet_id))


def _own_sheet(request: Call, sheet_id: int) -> SheetImport:
    return get_object_or_404(SheetImport, pk=sheet_id, owner=request.user)


def _settled(request: Call, sheet: SheetImport) -> SheetImport:
    finish(request, latest_job("apply_sheet", sheet.pk) or latest_job("preview_sheet", sheet.pk), "sheet", sheet.pk)
    return _own_sheet(request, sheet.pk)
