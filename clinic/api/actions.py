"""The writes that only programs make. They are steps of the pages' own actions, with no person between them."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.files import File
from django.db import transaction
from django.utils import timezone

from clinic.accounts.actions import audit, authorise
from clinic.accounts.models import User
from clinic.accounts.roles import Permission
from clinic.api.models import Conversion
from clinic.jobs.actions import enqueue
from clinic.jobs.models import Job
from clinic.records import actions as records
from clinic.records.layouts import Column, Layout
from clinic.records.models import Upload
from clinic.review.models import Track
from clinic.spreadsheets.writer import Table, write_tables
from clinic.staging import actions as staging
from clinic.staging.models import Source


def upload_and_import(*, actor: User, file: File, cleared: bool, **named: Any) -> Upload:
    """`named` goes to `named_layout` once a worker has read the headers."""
    upload = records.upload_file(actor=actor, file=file, cleared=cleared)
    enqueue("choose_columns", upload.pk, owner=actor, upload=upload.pk, named=named)
    return upload


def upload_and_stage(*, actor: User, file: File, cleared: bool, **named: Any) -> Source:
    source = staging.upload_sheet(actor=actor, file=file, cleared=cleared)
    enqueue("staging_choose_columns", source.pk, owner=actor, source=source.pk, named=named)
    return source


def convert(
    *, actor: User, track: Track, texts: Sequence[str], splitting: str, review: bool, cleared: bool
) -> Conversion:
    """With `review`, the texts also become an upload: the one way into the doctors' queue, and into training."""
    authorise(actor, Permission.UPLOAD)
    upload = _upload_texts(actor, track, texts, splitting, cleared) if review else None
    with transaction.atomic():
        conversion = Conversion.objects.create(
            owner=actor, track=track, texts=texts, splitting=splitting, upload_number=upload.pk if upload else None
        )
        audit(actor, "convert", track, texts=len(texts))
        enqueue("convert", conversion.pk, owner=actor, conversion=conversion.pk)
    return conversion


@transaction.atomic
def forget(conversion_id: int) -> None:
    """Its job goes too once it has ended, or a busy system would bury the Jobs page."""
    Job.objects.filter(key=f"convert:{conversion_id}").exclude(finished=None).delete()
    Conversion.objects.filter(pk=conversion_id).delete()


def _upload_texts(actor: User, track: Track, texts: Sequence[str], splitting: str, cleared: bool) -> Upload:
    with TemporaryDirectory() as folder:
        path = Path(folder, f"API {timezone.localtime():%Y-%m-%d %H.%M.%S}.xlsx")
        write_tables(path, [Table("API", [str(track)], ([text] for text in texts))])
        with path.open("rb") as file:
            upload = records.upload_file(actor=actor, file=File(file), cleared=cleared)
    layout = Layout("API", 1, None, [Column(0, str(track), splitting, track.pk)], {})
    records.start_import(actor=actor, upload=upload, layout=layout)
    return upload
