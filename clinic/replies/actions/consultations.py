"""A consultation's life: opened, drafted, answered, continued, closed or erased."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from django.core.exceptions import PermissionDenied
from django.core.files import File
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from clinic.accounts.actions import audit, authorise
from clinic.accounts.models import User
from clinic.accounts.roles import Permission
from clinic.errors import Conflict
from clinic.files import base_name, store, store_sheet
from clinic.jobs.actions import enqueue
from clinic.jobs.models import Job
from clinic.records.erasure.actions import record_deletion
from clinic.records.models import Erasure
from clinic.replies.erasing import erase_turns
from clinic.replies.graph import StoredGraph
from clinic.replies.models import Consultation, the_track
from clinic.review.actions import claims, decisions
from clinic.review.actions.items import digest, ensure_items, is_held_out, lock
from clinic.review.models import Item
from ml import tables
from ml.contract import Json
from ml.formats import limits
from ml.identifiers import mask
from ml.messages import InputError, gettext_noop
from ml.replies.dangers import find_dangers
from ml.replies.dialogue import DOCTOR, Turn, as_line, exchanges, parse_transcript, read_turns
from ml.replies.grounding import ground

MOVED_ON = gettext_noop("The consultation changed while the page was open. Reload the page: your text is kept.")


@dataclass(frozen=True)
class Prepared:
    """Masked turns and what follows from them, worked out before any transaction."""

    turns: list[Turn]
    line: Json
    urgent: bool

    @classmethod
    def of(cls, turns: Sequence[Turn]) -> Prepared:
        turns = [Turn(role, mask(text)) for role, text in read_turns(as_line(turns))]
        line = as_line(turns) | {"grounding": ground(StoredGraph(), turns).to_json()}
        return cls(turns, line, bool(find_dangers(turns)))


def open_consultation(*, actor: User, text: str, reference: str = "", cleared: bool = False) -> Consultation:
    authorise(actor, Permission.REVIEW)
    prepared = Prepared.of(parse_transcript(text))
    with transaction.atomic():
        consultation = _create(actor, reference, cleared, prepared, closed=False)
        audit(actor, "open_consultation", consultation, cleared=cleared)
        request_drafts(actor, consultation)
    return consultation


def import_consultations(*, actor: User, file: File, cleared: bool) -> Job:
    authorise(actor, Permission.REVIEW)
    if Path(base_name(file)).suffix.lower() != ".jsonl":
        stored = store_sheet(file)
    elif file.size > tables.MAX_FILE_BYTES:
        raise limits.too_large()
    else:
        stored = store(file, ".jsonl")
    with transaction.atomic():
        job = enqueue("import_consultations", stored, owner=actor, file=stored, cleared=cleared)
        audit(actor, "import_consultations", job, cleared=cleared)
    return job


def add_imported(actor: User, reference: str, cleared: bool, prepared: Prepared) -> None:
    """A step of an import. If it is cleared for training, the replies that doctors gave in it count as approved."""
    consultation = _create(actor, reference, cleared, prepared, closed=prepared.turns[-1].role == DOCTOR)
    if cleared and (past := list(exchanges(prepared.turns))):
        ids = _items(consultation, [as_line(before) for before, _ in past])
        verdicts = [
            decisions.Verdict(pk, None, None, output={"text": text}) for pk, (_, text) in zip(ids, past, strict=True)
        ]
        decisions.import_decisions(actor=actor, track=the_track(), verdicts=verdicts)


def add_message(*, actor: User, consultation: Consultation, item_id: int, text: str) -> None:
    authorise(actor, Permission.REVIEW)
    prepared = Prepared.of(consultation.turns_with_reply + parse_transcript(text))
    with transaction.atomic():
        _require_current(consultation, item_id, consultation.current.decision_id)
        consultation.closed, consultation.last_heard = False, timezone.now()
        _move_to(consultation, prepared)
        audit(actor, "continue_consultation", consultation)
        request_drafts(actor, consultation)


def claim_next(*, actor: User, skip: Collection[int]) -> int | None:
    """Claim the item of the next consultation, those with danger signs first."""
    for urgent in (True, False):
        only = Q(pk__in=Consultation.objects.filter(urgent=urgent).values("item"))
        if claimed := claims.claim_next(actor=actor, track=the_track(), skip=skip, only=only):
            return claimed[0]
    return None


def take_up(*, actor: User, consultation: Consultation) -> None:
    claims.claim(actor=actor, item=consultation.current)
    _refresh_drafts(actor, consultation)
    # Fresh drafts belong to another item.
    claims.claim(actor=actor, item=consultation.current)


def _refresh_drafts(actor: User, consultation: Consultation) -> None:
    """Draft an unanswered consultation again if the graph now says something else about it."""
    item = consultation.current
    if consultation.closed or item.decision_id:
        return
    prepared = Prepared.of(consultation.turns)
    if prepared.line != item.extra:
        with transaction.atomic():
            _require_current(consultation, item.pk, None)
            _move_to(consultation, prepared)
            audit(actor, "refresh_drafts", consultation)
    if not consultation.current.suggestion_id:
        request_drafts(actor, consultation)


def request_drafts(actor: User, consultation: Consultation) -> Job:
    """A job of its own, so that a waiting doctor does not queue behind an import."""
    return enqueue("draft_reply", consultation.item_id, owner=actor, item=consultation.item_id)


@transaction.atomic
def approve(
    *, actor: User, consultation: Consultation, item_id: int, seen: int | None, shown: int | None, text: str, act: str
) -> None:
    """The doctor's own words are hers to choose: the safety rules bind drafts, not her."""
    authorise(actor, Permission.REVIEW)
    track = the_track()
    lock(track)
    if not Consultation.objects.filter(pk=consultation.pk, item=item_id, closed=False).exists():
        raise Conflict(MOVED_ON)
    if not (text := text.replace("\r\n", "\n").strip()):
        raise InputError(gettext_noop("Write a reply, or pick a draft."))
    output = {"text": text} | ({"act": act} if act else {})
    decisions.decide(actor=actor, track=track, verdicts=[decisions.Verdict(item_id, seen, shown, output=output)])


@transaction.atomic
def take_back(*, actor: User, consultation: Consultation, item_id: int) -> None:
    authorise(actor, Permission.REVIEW)
    decision = consultation.current.decision
    _require_current(consultation, item_id, consultation.current.decision_id)
    if not decision:
        raise Conflict(MOVED_ON)
    decisions.undo(actor=actor, track=the_track(), batch=decision.batch)


@transaction.atomic
def set_closed(*, actor: User, consultation: Consultation, item_id: int, closed: bool) -> None:
    authorise(actor, Permission.REVIEW)
    _require_current(consultation, item_id, consultation.current.decision_id)
    Consultation.objects.filter(pk=consultation.pk).update(closed=closed)
    Item.objects.filter(pk=item_id).update(occurrences=int(not closed))
    audit(actor, "close_consultation" if closed else "reopen_consultation", consultation)


@transaction.atomic
def erase(*, actor: User, consultation: Consultation) -> Erasure:
    """Its turns, drafts and replies go, and train nothing more. Who decided, and when, stays on record."""
    authorise(actor, Permission.REVIEW)
    if consultation.owner_id != actor.pk:
        raise PermissionDenied
    erasure = record_deletion(actor, "erase_consultation", consultation, erase_turns(consultation))
    consultation.delete()
    return erasure


def _create(actor: User, reference: str, cleared: bool, prepared: Prepared, *, closed: bool) -> Consultation:
    consultation = Consultation.objects.create(
        owner=actor,
        identifier=reference,
        reference=mask(reference),
        cleared=cleared,
        closed=closed,
        last_heard=timezone.now(),
    )
    _move_to(consultation, prepared)
    return consultation


def _move_to(consultation: Consultation, prepared: Prepared) -> None:
    if consultation.item and not consultation.approved:
        Item.objects.filter(pk=consultation.item.pk).update(occurrences=0, claimed_by=None, claimed_until=None)
    (item_id,) = _items(consultation, [prepared.line], occurrences=int(not consultation.closed))
    consultation.item, consultation.urgent = Item.objects.get(pk=item_id), prepared.urgent
    consultation.save()


def _items(consultation: Consultation, lines: Sequence[Json], occurrences: int = 0) -> list[int]:
    """All of a consultation's items are on one side, so that no model is scored on a patient it has learnt from."""
    keyed = {consultation.key_prefix + digest(json.dumps(line, sort_keys=True)): line for line in lines}
    ids = ensure_items(the_track(), keyed)
    held_out = is_held_out(consultation.key_prefix)
    Item.objects.filter(pk__in=ids.values()).update(
        held_out=held_out, cleared=consultation.cleared, occurrences=occurrences
    )
    return [ids[key] for key in keyed]


def _require_current(consultation: Consultation, item_id: int, decision_id: int | None) -> None:
    lock(the_track())
    if not Consultation.objects.filter(pk=consultation.pk, item=item_id, item__decision=decision_id).exists():
        raise Conflict(MOVED_ON)
