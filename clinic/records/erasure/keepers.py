"""What each capability must say about itself for a patient to be erased from it."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from django.db import transaction
from django.db.models import Model, Q, QuerySet

from clinic.jobs.actions import stop
from clinic.jobs.models import ACTIVE, Job, Status
from clinic.records.erasure.finding import Finding, RecordId
from clinic.records.models import KeptSheet
from clinic.records.previews import read_preview
from ml.messages import InputError

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

KEEPERS: dict[str, Keeper] = {}


class Keeper(ABC):
    """`model` has an `owner`. A subclass that names one is registered under the label of its app."""

    model: ClassVar[type[Model]]
    title: ClassVar[StrOrPromise]

    def __init_subclass__(cls) -> None:
        if "model" in vars(cls):
            KEEPERS[cls.model._meta.app_label] = cls()

    @abstractmethod
    def find(self, holders: QuerySet[Any], record_id: RecordId) -> Iterator[Finding]: ...

    @abstractmethod
    def erase(self, holder: Any, finding: Finding) -> set[int]:
        """Returns the ids of the versions that learnt from the rows. Those of a file are already blank in it."""


class SheetKeeper(Keeper):
    """For files that are kept as they came."""

    @abstractmethod
    def id_column(self, layout: dict[str, Any]) -> int | None: ...

    @abstractmethod
    def erase_rows(self, sheet: Any, rows: list[int]) -> set[int]: ...

    def find(self, holders: QuerySet[Any], record_id: RecordId) -> Iterator[Finding]:
        for pk, file, layout in holders.exclude(file="").values_list("pk", "file", "layout"):
            yield from record_id.in_file(pk, file, {layout["sheet"]: self.id_column(layout)} if layout else {})

    def erase(self, holder: KeptSheet, finding: Finding) -> set[int]:
        stop_work_on(holder)
        holder.refresh_from_db()
        if holder.preview:
            holder.row.update(preview=None)
            with suppress(InputError):  # Nothing is left in the file.
                holder.row.update(preview=read_preview(holder.path))
        is_imported = holder.ready and finding.sheet == (holder.layout or {}).get("sheet")
        return self.erase_rows(holder, finding.rows) if is_imported else set()


def stop_work_on(sheet: KeptSheet) -> None:
    """Stop its jobs, which may have read what is being erased, and remove its exports."""
    stop_jobs(Q(kind__startswith=sheet.job_prefix, **{f"arguments__{sheet._meta.model_name}": sheet.pk}))
    remove_after_commit(sheet.exports_folder)


def stop_jobs(which: Q) -> None:
    active = Job.objects.filter(which, status__in=ACTIVE)
    for job in active:
        stop(job, active.filter(pk=job.pk), Status.CANCELLED)


def remove_after_commit(*paths: Path) -> None:
    for path in paths:
        transaction.on_commit(partial(_remove, path))


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
