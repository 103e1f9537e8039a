from pathlib import Path

from django.core.files import File
from django.db import transaction
from django.db.models import QuerySet

from clinic.accounts.models import User
from clinic.jobs.models import Job
from clinic.records import holdings
from clinic.records.counting import recount
from clinic.records.erasing import discard_records
from clinic.records.erasure.actions import record_deletion
from clinic.records.erasure.keepers import remove_after_commit, stop_work_on
from clinic.records.exporting import export_path
from clinic.records.layouts import Layout
from clinic.records.models import Erasure, Record, Upload
from clinic.records.search import search_records
from clinic.review.models import Item
from ml.messages import InputError, gettext_noop


def upload_file(*, actor: User, file: File, cleared: bool) -> Upload:
    return holdings.receive(Upload, actor=actor, file=file, cleared=cleared)


@transaction.atomic
def start_import(*, actor: User, upload: Upload, layout: Layout) -> Job:
    holdings.authorise_owner(actor, upload)
    if not layout.columns:
        raise InputError(gettext_noop("Choose at least one column to convert."))
    return holdings.start_import(actor=actor, sheet=upload, layout=layout.to_json())


def view_records(*, actor: User, upload: Upload, query: str = "") -> QuerySet[Record]:
    holdings.read(actor, upload, searched=bool(query))
    return search_records(upload, query)


@transaction.atomic
def request_export(*, actor: User, upload: Upload, table: str, language: str) -> Job:
    return holdings.request_export(actor=actor, sheet=upload, language=language, table=table)


def download_export(*, actor: User, upload: Upload, table: str) -> Path | None:
    return holdings.download(actor, upload, export_path(upload, table))


@transaction.atomic
def set_cleared(*, actor: User, upload: Upload, cleared: bool) -> None:
    holdings.set_cleared(actor=actor, sheet=upload, cleared=cleared)
    recount(Item.objects.filter(tallies__upload=upload))


@transaction.atomic
def delete_upload(*, actor: User, upload: Upload, keep_decisions: bool = False) -> Erasure:
    """Erase the file, its records, its exports, and the wordings that no other upload has.

    With `keep_decisions`, the wordings that a doctor decided stay, for a file that is about to be uploaded again.
    """
    holdings.authorise_owner(actor, upload)
    stop_work_on(upload)
    erasure = record_deletion(actor, "delete_upload", upload, discard_records(upload.pk, keep_decisions=keep_decisions))
    remove_after_commit(upload.path)
    upload.delete()
    return erasure
