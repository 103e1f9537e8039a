import uuid
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from django.core.files import File
from django.db import transaction
from django.db.models import Q, QuerySet

from clinic.accounts.actions import audit, authorise
from clinic.accounts.models import User
from clinic.accounts.roles import Permission
from clinic.errors import Conflict
from clinic.jobs import actions as jobs
from clinic.jobs.models import ACTIVE, Job
from clinic.records import holdings
from clinic.records.erasure.actions import record_deletion
from clinic.records.erasure.keepers import remove_after_commit, stop_work_on
from clinic.records.models import Erasure
from clinic.review.actions import decisions
from clinic.review.actions.items import ensure_items, lock, request_suggestions
from clinic.review.models import Item, State
from clinic.staging import stages
from clinic.staging.cards import edition_of
from clinic.staging.holdings import discard_entries, items_of, recount
from clinic.staging.layouts import Layout
from clinic.staging.lines import key_of
from clinic.staging.models import Entry, Source, configuration, enabled_track
from clinic.training.actions import request_first_model
from ml.contract import Json
from ml.messages import gettext_noop

MAY_SUBMIT = Source.open_to
DELETED = gettext_noop("This record has been deleted by its owner.")


def prepare() -> None:
    request_first_model(configuration().track)


@transaction.atomic
def paste(*, actor: User, line: Json, identifier: str = "", cleared: bool = False) -> Source:
    """The record gets a job of its own, so that it does not wait behind a sheet."""
    authorise(actor, *MAY_SUBMIT)
    track, key = enabled_track(), key_of(line)
    source = Source.objects.create(owner=actor, name=identifier, cleared=cleared, ready=True, record_count=1)
    item_id = ensure_items(track, {key: line})[key]
    source.entries.create(row=1, identifier=identifier, item_id=item_id)
    recount(items_of(source))
    audit(actor, "paste", source, cleared=cleared)
    jobs.enqueue("staging_paste", source.pk, owner=actor, source=source.pk)
    return source


def upload_sheet(*, actor: User, file: File, cleared: bool) -> Source:
    enabled_track()
    return holdings.receive(Source, actor=actor, file=file, cleared=cleared)


@transaction.atomic
def start_import(*, actor: User, source: Source, layout: Layout) -> Job:
    holdings.authorise_owner(actor, source)
    enabled_track()
    layout.check()
    return holdings.start_import(actor=actor, sheet=source, layout=asdict(layout))


def view_entries(*, actor: User, source: Source, query: str = "") -> QuerySet[Entry]:
    enabled_track()
    holdings.read(actor, source, searched=bool(query))
    entries = source.entries.order_by("row")
    return entries.filter(Q(identifier=query) | Q(item__text__icontains=query)) if query else entries


def view_entry(*, actor: User, entry: Entry) -> Item:
    item = open_item(entry.item_id or 0)
    holdings.read(actor, entry.source, row=entry.row)
    return item


def view_item(*, actor: User, item: Item) -> None:
    """A doctor sees any record, masked."""
    authorise(actor, Permission.REVIEW)
    holdings.note_view(actor, item)


def view_confirmed(*, actor: User, query: str = "") -> QuerySet[Item]:
    """Latest first, so that a doctor can find a stage and decide it again."""
    authorise(actor, Permission.REVIEW)
    track = enabled_track()
    holdings.note_view(actor, track, searched=bool(query))
    items = track.items.filter(state=State.CONFIRMED, occurrences__gt=0).order_by("-decision")
    return items.filter(text__icontains=query) if query else items


@transaction.atomic
def request_export(*, actor: User, source: Source, language: str) -> Job:
    enabled_track()
    return holdings.request_export(actor=actor, sheet=source, language=language)


def download_export(*, actor: User, source: Source) -> Path | None:
    enabled_track()
    return holdings.download(actor, source, source.export_path)


@transaction.atomic
def set_cleared(*, actor: User, source: Source, cleared: bool) -> None:
    enabled_track()
    holdings.set_cleared(actor=actor, sheet=source, cleared=cleared)
    recount(items_of(source))


@transaction.atomic
def delete_source(*, actor: User, source: Source) -> Erasure:
    holdings.authorise_owner(actor, source)
    enabled_track()
    stop_work_on(source)
    erasure = record_deletion(actor, "delete_upload", source, discard_entries(source.pk))
    if source.file:
        remove_after_commit(source.path)
    source.delete()
    return erasure


def open_item(item_id: int) -> Item:
    """An item that a doctor may see."""
    held = enabled_track().items.filter(occurrences__gt=0).select_related("suggestion__version", "decision__answer")
    if item := held.filter(pk=item_id).first():
        return item
    raise Conflict(DELETED)


@transaction.atomic
def confirm(*, actor: User, item: Item, seen: int | None, shown: int | None, choice: Mapping[str, str] | None) -> None:
    """`choice` has `t`, `n`, `m` and `group`. Without one, she says that no stage applies."""
    authorise(actor, Permission.REVIEW)
    track, edition = enabled_track(), edition_of(item)
    output = stages.staged(**choice, edition=edition) if choice else stages.NO_STAGE
    assumed = output["m"] == "M0" and bool(item.suggestion and item.suggestion.output.get("m_assumed"))
    verdict = decisions.Verdict(item.pk, seen, shown, output=output | {"edition": edition, "m_assumed": assumed})
    decisions.decide(actor=actor, track=track, verdicts=[verdict])


def undo(*, actor: User, batch: uuid.UUID) -> int:
    """Returns the item's id."""
    return decisions.undo(actor=actor, track=enabled_track(), batch=batch)[0]


@transaction.atomic
def configure(*, actor: User, enabled: bool, limits: Mapping[str, float]) -> None:
    """Switching off keeps every record and decision, and stops the jobs under way."""
    authorise(actor, Permission.ADMINISTER)
    if not enabled:
        for job in _active_jobs():
            jobs.cancel(actor=actor, job=job)
    lock(configuration().track)
    current = configuration()
    switched = enabled != current.enabled
    current.enabled, current.limits = enabled, dict(limits)
    current.save()
    audit(actor, "configure_staging", current, enabled=enabled, limits=current.limits)
    if switched:
        recount(current.track.items.all())
        if enabled:
            request_suggestions(current.track, actor)


def _active_jobs() -> QuerySet[Job]:
    return Job.objects.filter(status__in=ACTIVE, kind__startswith="staging_")
