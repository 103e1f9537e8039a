"""The main job: a file of records goes in, and comes back with standard terms."""

from typing import Any

from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from rest_framework import serializers as s

from clinic.accounts.roles import Permission
from clinic.api.actions import upload_and_import
from clinic.api.operations import Call, Waiting, operation
from clinic.api.paging import Paging, page_of, paged
from clinic.api.shapes import Coverage, Input, id_field
from clinic.api.sheets import Clearing, ColumnList, KeptSheetShape, SheetChoice, finish_import
from clinic.api.v1.erasure import FullErasure, settled
from clinic.api.waiting import finish
from clinic.jobs.models import latest_job
from clinic.records import actions
from clinic.records.forms import UploadForm
from clinic.records.layouts import Layout
from clinic.records.models import Erasure, Splitting, Upload
from clinic.records.naming import Named, named_layout
from clinic.records.summary import coverage_by_track
from clinic.review.models import State
from clinic.terms.views.vocabularies import VOCABULARIES

UPLOADERS = Permission.UPLOAD


class NamedColumn(Input):
    title = s.CharField(max_length=300, help_text="Its header.")
    vocabulary = id_field(default=None, allow_null=True, help_text="None for `narrative`, which feeds several.")
    splitting = s.ChoiceField(Splitting.values, default=Splitting.LIST.value)

    def validate(self, column: dict[str, Any]) -> Named:
        if (column["splitting"] == Splitting.NARRATIVE) != (column["vocabulary"] is None):
            raise s.ValidationError(_("Give a vocabulary, except for running text, which takes none."))
        track = VOCABULARIES.filter(pk=column["vocabulary"]).values_list("track", flat=True).first()
        if column["vocabulary"] and not track:
            raise s.ValidationError(_("There is no such vocabulary."))
        return column["title"], column["splitting"], track


class Columns(SheetChoice):
    columns = ColumnList(NamedColumn())
    id_column = s.CharField(max_length=300, required=False, help_text="The header of the records' ids.")


class NewUpload(Columns):
    form = UploadForm


class Deleting(Waiting):
    keep_decisions = s.BooleanField(default=False, help_text="Keep decided wordings, for a file to be uploaded again.")


class ColumnShape(s.Serializer):
    title = s.CharField()
    splitting = s.ChoiceField(Splitting.values)


class VocabularyCoverage(Coverage):
    vocabulary = s.IntegerField(source="track.vocabulary_id")
    name = s.CharField(source="track")


class UploadResults(KeptSheetShape):
    sheet = s.CharField(source="chosen.sheet")
    header_row = s.IntegerField(source="chosen.header_row")
    columns = ColumnShape(many=True, source="chosen.columns")
    coverage = VocabularyCoverage(many=True)


def visible_upload(request: Call, upload_id: int, **filters: Any) -> Upload:
    return get_object_or_404(Upload.visible_to(request.user).defer("preview"), pk=upload_id, **filters)


@operation(UPLOADERS, query=Paging, returns=page_of(KeptSheetShape))
def uploads(request: Call) -> dict[str, Any]:
    """List your uploads and those shared with you, newest first."""
    return paged(request, Upload.visible_to(request.user).defer("preview"), "-pk")


@operation(UPLOADERS, body=NewUpload, query=Waiting, returns=UploadResults, status=201)
def create_upload(request: Call) -> Upload:
    """Upload a file of records and convert its terms.

    The sheet, header row and columns are guessed unless given. The reply says which were used.
    """
    return _results(request, upload_and_import(actor=request.user, **request.values).pk)


@operation(UPLOADERS, query=Waiting, returns=UploadResults)
def upload(request: Call, upload_id: int) -> Upload:
    """Get an upload once it is converted, with how much of it is settled."""
    return _results(request, upload_id)


@operation(UPLOADERS, body=Columns, query=Waiting, returns=UploadResults)
def import_upload(request: Call, upload_id: int) -> Upload:
    """Name the columns of an upload whose import failed."""
    upload = visible_upload(request, upload_id, preview__isnull=False)
    layout = named_layout(dict(upload.preview or []), **request.values)
    actions.start_import(actor=request.user, upload=upload, layout=layout)
    return _results(request, upload_id)


@operation(UPLOADERS, body=Clearing)
def clear_upload(request: Call, upload_id: int) -> None:
    """Say whether decisions on an upload's terms may train models."""
    actions.set_cleared(actor=request.user, upload=visible_upload(request, upload_id), **request.values)


@operation(UPLOADERS, query=Deleting, returns=FullErasure)
def delete_upload(request: Call, upload_id: int) -> Erasure:
    """Erase an upload with its file, records and exports, and the wordings that no other upload has."""
    upload = visible_upload(request, upload_id)
    return settled(request, actions.delete_upload(actor=request.user, upload=upload, **request.given("keep_decisions")))


def _results(request: Call, upload_id: int) -> Upload:
    upload = visible_upload(request, upload_id)
    finish_import(request, upload, "upload")
    coverages = coverage_by_track(upload)
    if unanswered := [track for track, coverage in coverages.items() if coverage.items[State.WAITING]]:
        for track in unanswered:
            finish(request, latest_job("suggest", track.pk), "upload", upload.pk)
        coverages = coverage_by_track(upload)
    for track, coverage in coverages.items():
        vars(coverage)["track"] = track
    vars(upload).update(chosen=Layout.of(upload), coverage=list(coverages.values()))
    return upload
