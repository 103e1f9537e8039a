"""An upload's results, a record at a time or as files."""

from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Any

from django.http import FileResponse, Http404
from django.utils.translation import get_language
from rest_framework import serializers as s

from clinic.api.converting import value_json
from clinic.api.operations import FILE, Call, Waiting, operation
from clinic.api.paging import Search, page_of, paged
from clinic.api.v1.conversions import Wording
from clinic.api.v1.uploads import UPLOADERS, visible_upload
from clinic.api.waiting import finish
from clinic.jobs.models import latest_job
from clinic.records import actions
from clinic.records.exporting import EXPORTS
from clinic.records.layouts import Layout
from clinic.records.marking import Piece, marked_cells
from clinic.records.models import Record
from ml.contract import Json


class Cell(s.Serializer):
    column = s.CharField()
    text = s.CharField()
    wordings = Wording(many=True)


class RecordShape(s.Serializer):
    row = s.IntegerField(help_text="As in Excel.")
    identifier = s.CharField()
    cells = Cell(many=True)


@operation(UPLOADERS, query=Search, returns=page_of(RecordShape))
def records(request: Call, upload_id: int) -> dict[str, Any]:
    """List an upload's records with their terms.

    A search matches the text, the record id, or a standard term in any of its wordings.
    """
    upload = visible_upload(request, upload_id, ready=True)
    columns = Layout.of(upload).columns

    def shown(found: list[Record]) -> list[Json]:
        return [
            {
                "row": record.row,
                "identifier": record.identifier,
                "cells": [
                    {"column": column.title, "text": "".join(p.text for p in pieces), "wordings": _wordings(pieces)}
                    for column, pieces in zip(columns, cells, strict=True)
                ],
            }
            for record, cells in marked_cells(found)
        ]

    found = actions.view_records(actor=request.user, upload=upload, query=request.options["q"])
    return paged(request, found, "row", shown=shown)


@operation(UPLOADERS, query=Waiting, returns=FILE, choices={"table": EXPORTS})
def export(request: Call, upload_id: int, table: str) -> FileResponse:
    """Make an export afresh and download it.

    `workbook` is your own file with new columns and sheets. The other tables are CSV.
    """
    upload = visible_upload(request, upload_id)
    actions.request_export(actor=request.user, upload=upload, table=table, language=get_language() or "")
    return _download(request, upload_id, table)


@operation(UPLOADERS, query=Waiting, returns=FILE, choices={"table": EXPORTS})
def last_export(request: Call, upload_id: int, table: str) -> FileResponse:
    """Download the export that was last asked for."""
    return _download(request, upload_id, table)


def _download(request: Call, upload_id: int, table: str) -> FileResponse:
    upload = visible_upload(request, upload_id)
    finish(request, latest_job("export", f"{upload.pk}:{table}"), "export", upload.pk, table)
    if not (path := actions.download_export(actor=request.user, upload=upload, table=table)):
        raise Http404
    name = f"{PurePath(upload.name).stem}_{EXPORTS[table]}{path.suffix}"
    return FileResponse(path.open("rb"), as_attachment=True, filename=name)


def _wordings(pieces: Sequence[Piece]) -> Iterator[Json]:
    start = 0
    for piece in pieces:
        end = start + len(piece.text)
        if value := piece.mark:
            yield {"wording": value.text, "start": start, "end": end, "status_name": value.status_name} | value_json(
                value
            )
        start = end
