import shutil
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.management.base import CommandError

from clinic.accounts.actions import system_user
from clinic.accounts.models import people
from clinic.accounts.roles import Permission
from clinic.files import written_whole
from clinic.home.command import InstalledCommand, finish, track_named
from clinic.jobs.models import latest_job
from clinic.records import actions
from clinic.records.exporting import export_path
from clinic.records.layouts import Layout
from clinic.records.models import Splitting, Upload
from clinic.records.naming import named_layout
from clinic.records.summary import coverage_by_track


class Command(InstalledCommand):
    help = "Convert a file's terms and write the workbook, with no browser or running server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("source", type=Path, metavar="IN")
        parser.add_argument("out", type=Path, metavar="OUT.xlsx")
        parser.add_argument("--sheet")
        parser.add_argument("--header-row", type=int, help="as numbered in Excel; 0 if there is no header")
        pair: dict[str, Any] = {"action": "append", "default": [], "metavar": "HEADER=VOCABULARY"}
        parser.add_argument("--column", **pair, help="a column of lists of terms; naming any column ends the guessing")
        parser.add_argument("--whole", **pair, help="a column with one term a cell")
        parser.add_argument("--text", action="append", default=[], metavar="HEADER", help="a column of running text")
        parser.add_argument("--owner", metavar="USER", help="keep the upload for this user, and queue it for review")
        parser.add_argument("--may-train", action="store_true", help="clear the kept upload for training")
        parser.add_argument("--language", choices=["zh-hans", "en"], default="zh-hans", help="of the new headers")

    def handle(self, *args: Any, **options: Any) -> None:
        source, out = options["source"], options["out"]
        if out.suffix.lower() != ".xlsx" or out.resolve() == source.resolve():
            raise CommandError("OUT must end in .xlsx and differ from IN.")
        actor = people().filter(username=options["owner"]).first() if options["owner"] else system_user()
        if not actor or Permission.UPLOAD not in actor.permissions:
            raise CommandError("--owner must name a researcher or an administrator.")
        with source.open("rb") as file:
            upload = actions.upload_file(actor=actor, file=File(file), cleared=options["may_train"])
        keep = False
        try:
            self._convert(upload, out, options)
            keep = bool(options["owner"])
        finally:
            if not keep:
                actions.delete_upload(actor=actor, upload=upload, keep_decisions=True)

    def _convert(self, upload: Upload, out: Path, options: dict[str, Any]) -> None:
        finish(latest_job("inspect", upload.pk))
        upload.refresh_from_db()
        layout = _layout(dict(upload.preview or []), options)
        self.stdout.write(f"Sheet {layout.sheet}, columns {', '.join(column.title for column in layout.columns)}")
        finish(actions.start_import(actor=upload.owner, upload=upload, layout=layout))
        upload.refresh_from_db()
        for track in coverage_by_track(upload):
            finish(latest_job("suggest", track.pk))
        finish(
            actions.request_export(actor=upload.owner, upload=upload, table="workbook", language=options["language"])
        )
        with written_whole(out) as scratch:
            shutil.copyfile(export_path(upload, "workbook"), scratch)
        for track, coverage in coverage_by_track(upload).items():
            pending = f"{coverage.unsettled_items:,} wordings pending"
            self.stdout.write(f"{track}: {coverage.total:,} terms, {coverage.settled:.1%} settled, {pending}")
        self.stdout.write(f"Wrote {upload.record_count:,} records to {out}")


def _layout(sheets: dict[str, list[list[str]]], options: dict[str, Any]) -> Layout:
    if options["sheet"] and options["sheet"] not in sheets:
        raise CommandError(f"The file's sheets are: {', '.join(sheets)}.")
    named = [
        (header, splitting, track_named(vocabulary).pk)
        for splitting, pairs in ((Splitting.LIST, options["column"]), (Splitting.WHOLE, options["whole"]))
        for header, _, vocabulary in (pair.partition("=") for pair in pairs)
    ] + [(header, Splitting.NARRATIVE, None) for header in options["text"]]
    layout = named_layout(sheets, options["sheet"], options["header_row"], named)
    if not layout.columns:
        raise CommandError("No header such as 症状, 证型 or 治法 was found. Name the columns with --column.")
    return layout
