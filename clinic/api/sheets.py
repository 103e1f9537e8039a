"""What uploads of records and of staging sheets share."""

from typing import Any

from rest_framework import serializers as s
from rest_framework.utils.html import is_html_input

from clinic.api.operations import Call
from clinic.api.parsers import read_json
from clinic.api.shapes import Input, ShortList
from clinic.api.waiting import finish
from clinic.errors import Conflict
from clinic.jobs.models import latest_job
from clinic.records.models import KeptSheet
from clinic.records.previews import ROWS
from ml.messages import gettext_noop

MAX_COLUMNS = 500


class KeptSheetShape(s.Serializer):
    id = s.IntegerField()
    name = s.CharField()
    owner = s.CharField(source="owner.username")
    cleared = s.BooleanField(help_text="Whether it may be used for training.")
    ready = s.BooleanField(help_text="Whether it has been imported.")
    record_count = s.IntegerField()
    created = s.DateTimeField()


class Clearing(Input):
    cleared = s.BooleanField()


class SheetChoice(Input):
    sheet = s.CharField(max_length=300, required=False, trim_whitespace=False)
    header_row = s.IntegerField(min_value=0, max_value=ROWS, required=False, help_text="As in Excel; 0 for none.")


class ColumnList(ShortList):
    def __init__(self, column: Input) -> None:
        super().__init__(child=column, max_length=MAX_COLUMNS, required=False, help_text="Beside a file, as JSON text.")

    def get_value(self, given: Any) -> Any:
        if is_html_input(given) and isinstance(text := given.get(self.field_name), str):
            return read_json(text)
        return super().get_value(given)


def finish_import(request: Call, sheet: KeptSheet, ask_again: str) -> None:
    """Return once the sheet is imported. Choosing the columns starts the import, so there may be two jobs."""
    for _step in range(2):
        if not sheet.ready:
            jobs = (latest_job(sheet.job_prefix + step, sheet.pk) for step in ("import", "choose_columns"))
            finish(request, next(filter(None, jobs), None), ask_again, sheet.pk)
        sheet.refresh_from_db(fields=["ready", "layout", "record_count"])
    if not sheet.ready:
        raise Conflict(gettext_noop("The file has not been imported yet."))
