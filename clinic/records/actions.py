import shutil
from pathlib import Path

from django.core.files import File
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce

from clinic.accounts.actions import audit
from clinic.accounts.models import User
from clinic.bulk import chunks
from clinic.jobs import actions as jobs
from clinic.jobs.models import ACTIVE, Job
from clinic.records import holdings
from clinic.records.exporting import export_path
from clinic.records.layouts import Layout
from clinic.records.models import Mention, Record, Tally, Upload
from clinic.records.search import search_records
from clinic.review.actions.items import lock, locked
from clinic.review.models import Decision, Item, Track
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
def delete_upload(*, actor: User, upload: Upload) -> None:
    """Remove the file, its records and its exports. Decisions on its terms stay, since other uploads share them."""
    holdings.authorise_owner(actor, upload)
    for job in Job.objects.filter(status__in=ACTIVE, arguments__upload=upload.pk):
        jobs.cancel(actor=actor, job=job)
    audit(actor, "delete_upload", upload)
    discard_records(upload.pk)
    path, exports = upload.path, upload.exports_folder
    upload.delete()
    transaction.on_commit(lambda: path.unlink(missing_ok=True))
    transaction.on_commit(lambda: shutil.rmtree(exports, ignore_errors=True))


def discard_records(upload_id: int) -> None:
    """Remove an upload's rows, and the undecided items that only it held."""
    mentions = Mention.objects.filter(record__upload=upload_id)
    item_ids = list(mentions.values_list("item", flat=True).distinct())
    for track in Track.objects.filter(capability="terms").order_by("pk"):
        lock(track)
    mentions.delete()
    Record.objects.filter(upload=upload_id).delete()
    Tally.objects.filter(upload=upload_id).delete()
    Upload.objects.filter(pk=upload_id).update(ready=False, record_count=0)
    for chunk in chunks(item_ids, 900):
        items = Item.objects.filter(pk__in=chunk)
        recount(items)
        mentioned, decided = (model.objects.filter(item=OuterRef("pk")) for model in (Mention, Decision))
        items.filter(~Exists(mentioned), ~Exists(decided)).delete()


def recount(items: QuerySet[Item]) -> None:
    """Bring the items' occurrences and clearance into line with the uploads that hold them."""
    tallies = Tally.objects.filter(item=OuterRef("pk"))
    list(locked(items).values_list("pk"))
    items.update(
        occurrences=Coalesce(Subquery(tallies.values("item").annotate(total=Sum("count")).values("total")), 0),
        cleared=Exists(tallies.filter(upload__cleared=True))
        | Exists(Decision.objects.filter(item=OuterRef("pk"), kind=Decision.Kind.IMPORT, undo=None)),
    )
