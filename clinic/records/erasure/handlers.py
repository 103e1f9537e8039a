import fcntl
from dataclasses import asdict, fields

from django.db import connection
from django.utils.translation import gettext_lazy as _

from clinic.accounts.actions import audit
from clinic.accounts.roles import Permission
from clinic.files import data_path, written_whole
from clinic.jobs.kinds import job_kind
from clinic.jobs.work import Work
from clinic.records.erasure.actions import name_versions
from clinic.records.erasure.finding import Finding, RecordId
from clinic.records.erasure.keepers import KEEPERS
from clinic.records.models import Erasure
from clinic.review import datasets
from clinic.review.actions.erasure import still_held
from clinic.review.actions.items import outdate_suggestions
from clinic.review.models import ModelVersion
from clinic.spreadsheets.blanking import blank_rows
from ml import tables
from ml.contract import Json
from ml.messages import InputError, gettext_noop

CHECKPOINT_WAIT_MS = 2000


def _forget_id(arguments: Json) -> None:
    Erasure.objects.filter(pk=arguments["erasure"]).update(identifier="")


@job_kind("find_patient", title=_("Find a patient's rows"), queue="cpu", clean_up=_forget_id)
def find_patient(work: Work) -> None:
    erasure = Erasure.objects.get(pk=work.arguments["erasure"])
    if erasure.status != Erasure.Status.SEARCHING:
        return
    if not erasure.identifier:
        raise InputError(gettext_noop("The record id is not kept once a search stops. Search again."))
    record_id, findings = RecordId(erasure.identifier), []
    for done, (kind, keeper) in enumerate(KEEPERS.items()):
        work.report(done / len(KEEPERS))
        holders = keeper.model._default_manager.order_by("pk")
        if Permission.ADMINISTER not in erasure.actor.permissions:
            holders = holders.filter(owner=erasure.actor)
        if erasure.kind:
            holders = holders.filter(pk=erasure.holder) if kind == erasure.kind else holders.none()
        owners = dict(holders.values_list("pk", "owner"))
        for found in keeper.find(holders, record_id):
            likely = bool(found.rows) and found.as_id and (record_id.is_distinctive or bool(erasure.kind))
            findings.append(asdict(found) | {"kind": kind, "owner": owners.get(found.holder), "likely": likely})
    with work.commit():
        Erasure.objects.filter(pk=erasure.pk).update(identifier="", findings=findings, status=Erasure.Status.FOUND)
    _empty_write_ahead_log()


@job_kind("erase", title=_("Erase"), queue="cpu")
def erase(work: Work) -> None:
    """The cursor counts the findings that are done. Every step can be repeated."""
    erasure = Erasure.objects.get(pk=work.arguments["erasure"])
    # Two erasures that rewrote one file at once would each bring the other's rows back.
    with data_path(".erasing").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for place, found in list(enumerate(erasure.findings))[work.job.cursor :]:
            work.report(place / len(erasure.findings))
            if found["chosen"]:
                _erase_finding(work, erasure, found, cursor=place + 1)
        for version in ModelVersion.objects.filter(pk__in=[version["id"] for version in erasure.versions]):
            _clear_model(work, version)
    with work.commit():
        if Erasure.objects.filter(pk=erasure.pk, status=Erasure.Status.ERASING).update(status=Erasure.Status.DONE):
            audit(erasure.actor, "erased", erasure, versions=[version["id"] for version in erasure.versions])
    _empty_write_ahead_log()


def _erase_finding(work: Work, erasure: Erasure, found: Json, cursor: int) -> None:
    keeper, finding = KEEPERS[found["kind"]], Finding(**{field.name: found[field.name] for field in fields(Finding)})
    if finding.file and (path := data_path(finding.file)).exists() and _has_cells(finding.file):
        with written_whole(path) as out:
            blank_rows(path, out, {finding.sheet: finding.rows})
    with work.commit(cursor=cursor):
        if holder := keeper.model._default_manager.select_for_update().filter(pk=finding.holder).first():
            audit(erasure.actor, "erase_rows", holder, erasure=erasure.pk, rows=len(finding.rows))
            name_versions(erasure, keeper.erase(holder, finding))
        elif finding.file:  # It was deleted while its file was being rewritten.
            data_path(finding.file).unlink(missing_ok=True)


def _has_cells(file: str) -> bool:
    """The search read it, so it is refused now only if an earlier step left nothing in it."""
    try:
        tables.read_sheets(data_path(file))
    except InputError:
        return False
    return True


def _clear_model(work: Work, version: ModelVersion) -> None:
    from ml.forgetting import keep_only  # too heavy for the web process, which imports every handler

    keep_only(version.path, list(datasets.examples(still_held(version)).values()))
    with work.commit():
        # This also makes every worker load the folder again.
        outdate_suggestions(version.track, work.job.owner)


def _empty_write_ahead_log() -> None:
    """SQLite's log holds the pages as they were. Waiting for a long reader, such as a backup, would stop all work."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            (usual,) = cursor.execute("PRAGMA busy_timeout").fetchone()
            cursor.execute(f"PRAGMA busy_timeout={CHECKPOINT_WAIT_MS}")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            cursor.execute(f"PRAGMA busy_timeout={usual}")
