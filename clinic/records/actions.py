import shutil

from django.core.exceptions import PermissionDenied
from django.core.files import File
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce

from clinic.accounts.actions import audit, authorise
from clinic.accounts.models import User
from clinic.accounts.roles import Permission
from clinic.bulk import chunks
from clinic.errors import Conflict
from clinic.files import base_name, store_sheet
from clinic.jobs import actions as jobs
from clinic.jobs.models import ACTIVE, Job, latest_job
from clinic.records.layouts import Layout
from clinic.records.models import Mention, Record, Tally, Upload
from clinic.review.actions.items import lock, locked
from clinic.review.models import Decision, Item, Track
from ml.messages import InputError, gettext_noop


def upload_file(*, actor: User, file: File, cleared: bool) -> Upload:
    """Keep the file, and have a worker read its first rows."""
    authorise(actor, Permission.UPLOAD)
    stored = store_sheet(file)
    with transaction.atomic():
        upload = Upload.objects.create(owner=actor, name=base_name(file), file=stored, cleared=cleared)
        audit(actor, "upload", upload, cleared=cleared)
        jobs.enqueue("inspect", upload.pk, owner=actor, upload=upload.pk)
    return upload


@transaction.atomic
def start_import(*, actor: User, upload: Upload, layout: Layout) -> Job:
    _authorise_owner(actor, upload)
    if not layout.columns:
        raise InputError(gettext_noop("Choose at least one column to convert."))
    upload = Upload.objects.select_for_update().get(pk=upload.pk)
    earlier = latest_job("import", upload.pk)
    if upload.ready or (earlier and earlier.is_active):
        raise Conflict(gettext_noop("This file has already been imported. Upload it again to use other columns."))
    upload.layout = layout.to_json()
    upload.save(update_fields=["layout"])
    audit(actor, "import", upload)
    return jobs.enqueue("import", upload.pk, owner=actor, upload=upload.pk)


@transaction.atomic
def request_export(*, actor: User, upload: Upload, table: str, language: str) -> Job:
    _authorise_owner(actor, upload)
    if not Upload.objects.filter(pk=upload.pk, ready=True).exists():
        raise Conflict(gettext_noop("The file has not been imported yet."))
    audit(actor, "export", upload, table=table)
    subject = f"{upload.pk}:{table}"
    return jobs.enqueue("export", subject, owner=actor, again=True, upload=upload.pk, table=table, language=language)


@transaction.atomic
def set_cleared(*, actor: User, upload: Upload, cleared: bool) -> None:
    _authorise_owner(actor, upload)
    Upload.objects.filter(pk=upload.pk).update(cleared=cleared)
    recount(Item.objects.filter(tallies__upload=upload))
    audit(actor, "set_cleared", upload, cleared=cleared)


@transaction.atomic
def delete_upload(*, actor: User, upload: Upload) -> None:
    """Remove the file, its records and its exports. Decisions on its terms stay, since other uploads share them."""
    _authorise_owner(actor, upload)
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


def _authorise_owner(actor: User, upload: Upload) -> None:
    authorise(actor, Permission.UPLOAD)
    if upload.owner_id != actor.pk:
        raise PermissionDenied
