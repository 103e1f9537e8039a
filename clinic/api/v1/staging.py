"""Suggesting lung cancer stages for pasted records and sheets."""

from pathlib import PurePath
from typing import Any

from django.http import FileResponse, Http404
from django.shortcuts import get_object_or_404
from django.utils.translation import get_language
from django.utils.translation import gettext as _
from rest_framework import serializers as s

from clinic.api.actions import upload_and_stage
from clinic.api.operations import FILE, Call, Waiting, operation
from clinic.api.paging import Paging, Search, page_of, paged
from clinic.api.shapes import Input, checked
from clinic.api.sheets import Clearing, ColumnList, KeptSheetShape, SheetChoice, finish_import
from clinic.api.staging_shapes import ByMarker, EntryShape, FullEntry
from clinic.api.staging_sheets import named_layout
from clinic.api.v1.erasure import FullErasure, settled
from clinic.api.waiting import finish
from clinic.jobs.models import latest_job
from clinic.records.models import Erasure
from clinic.review.models import State
from clinic.staging import actions
from clinic.staging.actions import MAY_SUBMIT
from clinic.staging.cards import Card
from clinic.staging.forms import LayoutForm, PasteForm, SheetForm
from clinic.staging.layouts import FIELDS
from clinic.staging.models import Entry, Source, enabled_track


class NewRecord(Input):
    form = PasteForm
    markers = ByMarker(child=s.CharField(max_length=40), default=dict, help_text="Such as CEA: 12 ng/mL.")


class StagingColumn(Input):
    title = s.CharField(max_length=300, help_text="Its header.")
    holds = s.ChoiceField(["", *FIELDS], allow_blank=True)


class StagingColumns(SheetChoice):
    form = LayoutForm
    columns = ColumnList(StagingColumn())


class NewStagingSheet(StagingColumns):
    def get_fields(self) -> dict[str, s.Field]:
        return Input.fields_of(SheetForm) | super().get_fields()


class StagingSource(KeptSheetShape):
    columns = s.SerializerMethodField(help_text="What each column that was used holds, by its header.")

    def get_columns(self, source: Source) -> dict[str, str]:
        layout = source.layout or {"titles": [], "holds": []}
        return {title: holds for title, holds in zip(layout["titles"], layout["holds"], strict=True) if holds}


@operation(*MAY_SUBMIT, body=NewRecord, query=Waiting, returns=FullEntry, status=201)
def stage_record(request: Call) -> Entry:
    """Suggest a stage for one record, and queue it for a doctor.

    A suggestion is not a stage until a doctor has confirmed it.
    """
    form = checked(PasteForm(data=request.values | request.values["markers"]))
    kept = {name: form.cleaned_data[name] for name in ("identifier", "cleared")}
    return _entry(request, actions.paste(actor=request.user, line=form.line(), **kept).pk, 1)


@operation(*MAY_SUBMIT, query=Paging, returns=page_of(StagingSource))
def staging_sources(request: Call) -> dict[str, Any]:
    """List your sheets and pasted records and those shared with you, newest first."""
    enabled_track()
    return paged(request, Source.visible_to(request.user).defer("preview"), "-pk")


@operation(*MAY_SUBMIT, body=NewStagingSheet, query=Waiting, returns=StagingSource, status=201)
def stage_sheet(request: Call) -> Source:
    """Upload a sheet of records and suggest their stages.

    Columns are guessed, and `columns` overrules the guess for those that it names.
    """
    return _staged(request, upload_and_stage(actor=request.user, **request.values).pk)


@operation(*MAY_SUBMIT, query=Waiting, returns=StagingSource)
def staging_source(request: Call, source_id: int) -> Source:
    """Get a sheet once its stages are suggested."""
    return _staged(request, source_id)


@operation(*MAY_SUBMIT, body=StagingColumns, query=Waiting, returns=StagingSource)
def import_staging_sheet(request: Call, source_id: int) -> Source:
    """Name the columns of a sheet whose import failed."""
    source = _visible(request, source_id, preview__isnull=False)
    layout = named_layout(dict(source.preview or []), **request.values)
    actions.start_import(actor=request.user, source=source, layout=layout)
    return _staged(request, source_id)


@operation(*MAY_SUBMIT, body=Clearing)
def clear_staging_source(request: Call, source_id: int) -> None:
    """Say whether its texts and confirmed stages may train models."""
    actions.set_cleared(actor=request.user, source=_visible(request, source_id), **request.values)


@operation(*MAY_SUBMIT, query=Waiting, returns=FullErasure)
def delete_staging_source(request: Call, source_id: int) -> Erasure:
    """Erase a sheet or a pasted record."""
    return settled(request, actions.delete_source(actor=request.user, source=_visible(request, source_id)))


@operation(*MAY_SUBMIT, query=Search, returns=page_of(EntryShape))
def staged_records(request: Call, source_id: int) -> dict[str, Any]:
    """List a sheet's records with their stages."""
    source = _visible(request, source_id, ready=True)
    entries = actions.view_entries(actor=request.user, source=source, query=request.options["q"])
    return paged(
        request, entries.select_related("item__suggestion", "item__decision__answer").defer("item__text"), "row"
    )


@operation(*MAY_SUBMIT, query=Waiting, returns=FullEntry)
def staged_record(request: Call, source_id: int, row: int) -> Entry:
    """Get one record with its masked text and evidence."""
    return _entry(request, source_id, row)


@operation(*MAY_SUBMIT, query=Waiting, returns=FILE)
def export_stages(request: Call, source_id: int) -> FileResponse:
    """Make your own workbook with the stages in new columns, and download it."""
    actions.request_export(actor=request.user, source=_visible(request, source_id), language=get_language() or "")
    return _download(request, source_id)


@operation(*MAY_SUBMIT, query=Waiting, returns=FILE)
def last_stages_export(request: Call, source_id: int) -> FileResponse:
    """Download the workbook that was last asked for."""
    return _download(request, source_id)


def _visible(request: Call, source_id: int, **filters: Any) -> Source:
    enabled_track()
    return get_object_or_404(Source.visible_to(request.user), pk=source_id, **filters)


def _staged(request: Call, source_id: int) -> Source:
    source = _visible(request, source_id)
    finish_import(request, source, "staging_source")
    if source.entries.filter(item__state=State.WAITING).exists():
        _finish_suggesting(request, source, "staging_source")
    return source


def _entry(request: Call, source_id: int, row: int) -> Entry:
    source = _visible(request, source_id, ready=True)
    entry = get_object_or_404(source.entries.select_related("item"), row=row, item__isnull=False)
    if entry.item and entry.item.state == State.WAITING:
        _finish_suggesting(request, source, "staged_record", row)
    entry.item = actions.view_entry(actor=request.user, entry=entry)
    vars(entry)["card"] = Card(entry.item)
    return entry


def _finish_suggesting(request: Call, source: Source, ask_again: str, *row: int) -> None:
    job = latest_job("suggest", enabled_track().pk) if source.file else latest_job("staging_paste", source.pk)
    finish(request, job, ask_again, source.pk, *row)


def _download(request: Call, source_id: int) -> FileResponse:
    source = _visible(request, source_id)
    finish(request, latest_job("staging_export", source.pk), "export_stages", source.pk)
    if not (path := actions.download_export(actor=request.user, source=source)):
        raise Http404
    return FileResponse(
        path.open("rb"), as_attachment=True, filename=f"{PurePath(source.name).stem}_{_('Staging')}.xlsx"
    )
