"""Who may open an upload of any capability, and the steps that their actions share.

Its owner may do everything. Those she shares it with read, search and download what she does, and change nothing.
"""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from django.apps import apps
from django.core.exceptions import PermissionDenied
from django.core.files import File
from django.db import models, transaction
from django.http import Http404
from django.shortcuts import get_object_or_404

from clinic.accounts.actions import audit, authorise
from clinic.accounts.models import User, people
from clinic.errors import Conflict
from clinic.files import base_name, store_sheet
from clinic.jobs import actions as jobs
from clinic.jobs.models import Job, latest_job
from clinic.records.models import Holding, KeptSheet
from ml.contract import Json
from ml.messages import InputError, gettext_noop


def kinds() -> dict[str, type[Holding]]:
    """By the label of their app: records, staging, cases and simplify."""
    return {model._meta.app_label: model for model in apps.get_models() if issubclass(model, Holding)}


def owned(user: User, kind: str, holding_id: int) -> Holding:
    if kind not in kinds():
        raise Http404
    return get_object_or_404(kinds()[kind].visible_to(user), pk=holding_id, owner=user)


def authorise_owner(actor: User, holding: Holding) -> None:
    authorise(actor, *holding.open_to)
    if holding.owner_id != actor.pk:
        raise PermissionDenied


def authorise_reader(actor: User, holding: Holding) -> None:
    if not holding.opens_for(actor):
        raise PermissionDenied


def note_view(actor: User, subject: models.Model, **detail: int | bool | str) -> None:
    """Audit that patients' texts were shown. `detail` says which, and never holds text or search words."""
    audit(actor, "view", subject, **detail)


def read(actor: User, holding: Holding, **detail: int | bool | str) -> None:
    """The check and the audit entry for showing what an upload holds."""
    authorise_reader(actor, holding)
    note_view(actor, holding, **detail)


def possible_readers(holding: Holding) -> models.QuerySet[User]:
    others = people().filter(is_active=True).exclude(pk=holding.owner_id).order_by("name", "username")
    return others.filter(pk__in=[user.pk for user in others if not user.permissions.isdisjoint(holding.open_to)])


@transaction.atomic
def share(*, actor: User, holding: Holding, users: Collection[User]) -> None:
    """`users` replace those it was shared with."""
    authorise_owner(actor, holding)
    if not holding.is_shareable:
        raise Conflict(gettext_noop("The file has not been imported yet."))
    if not set(users) <= set(possible_readers(holding)):
        raise InputError(gettext_noop("Share it only with active colleagues whose role opens this kind of upload."))
    holding.shared_with.set(users)
    audit(actor, "share", holding, users=sorted(user.pk for user in users))


def receive[S: KeptSheet](kind: type[S], *, actor: User, file: File, cleared: bool) -> S:
    """Keep the file, and have a worker read its first rows."""
    authorise(actor, *kind.open_to)
    sheet = kind(owner=actor, name=base_name(file), file=store_sheet(file), cleared=cleared)
    with transaction.atomic():
        sheet.save()
        audit(actor, "upload", sheet, cleared=cleared)
        _enqueue(actor, sheet, "inspect")
    return sheet


def start_import(*, actor: User, sheet: KeptSheet, layout: Json) -> Job:
    row = sheet.row.select_for_update()
    earlier = latest_job(f"{sheet.job_prefix}import", sheet.pk)
    if row.get().ready or (earlier and earlier.is_active):
        raise Conflict(gettext_noop("This file has already been imported. Upload it again to use other columns."))
    row.update(layout=layout)
    audit(actor, "import", sheet)
    return _enqueue(actor, sheet, "import")


def request_export(*, actor: User, sheet: KeptSheet, language: str, **which: str) -> Job:
    authorise_reader(actor, sheet)
    if not sheet.row.filter(ready=True).exclude(file="").exists():
        raise Conflict(gettext_noop("The file has not been imported yet."))
    audit(actor, "export", sheet, **which)
    return _enqueue(actor, sheet, "export", *which.values(), again=True, language=language, **which)


def download(actor: User, sheet: KeptSheet, export: Path) -> Path | None:
    """None if the export has not been made, or was removed by an erasure."""
    authorise_reader(actor, sheet)
    if not export.exists():
        return None
    audit(actor, "download", sheet, file=export.name)
    return export


def set_cleared(*, actor: User, sheet: KeptSheet, cleared: bool) -> None:
    authorise_owner(actor, sheet)
    sheet.row.update(cleared=cleared)
    audit(actor, "set_cleared", sheet, cleared=cleared)


def _enqueue(actor: User, sheet: KeptSheet, step: str, *part: str, **arguments: Any) -> Job:
    arguments[str(sheet._meta.model_name)] = sheet.pk
    return jobs.enqueue(sheet.job_prefix + step, ":".join([str(sheet.pk), *part]), owner=actor, **arguments)
