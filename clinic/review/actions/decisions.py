"""Deciding items, alone or by the page, once or by double review, and undoing it."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import F

from clinic.accounts.actions import audit, authorise
from clinic.accounts.models import User
from clinic.bulk import update_rows
from clinic.errors import Conflict
from clinic.review.actions.items import locked, request_suggestions, save_answers
from clinic.review.models import Answer, Decision, Item, Label, State, Track
from clinic.review.models.items import undecided_state
from ml.contract import Json
from ml.messages import InputError, gettext_noop

STALE = gettext_noop("A colleague decided this while the page was open, so your answer was not saved.")


@dataclass(frozen=True)
class Verdict:
    """A person's answer for one item, with the ids of the decision and the suggestion that her page showed."""

    item_id: int
    seen_decision: int | None
    shown: int | None
    labels: Sequence[Label] = ()
    output: Json = field(default_factory=dict)
    wrong_split: bool = False
    note: str = ""

    @property
    def full_output(self) -> Json:
        return {**self.output, "labels": [label.term for label in self.labels]}

    @property
    def kind(self) -> Decision.Kind:
        return Decision.Kind.WRONG_SPLIT if self.wrong_split else Decision.Kind.ANSWER


def decide(*, actor: User, track: Track, verdicts: Sequence[Verdict]) -> uuid.UUID:
    """Save all the verdicts as one batch, or none of them."""
    authorise(actor, track.traits.decided_by)
    if any(label.vocabulary_id != track.vocabulary_id for verdict in verdicts for label in verdict.labels):
        raise InputError(gettext_noop("A chosen term belongs to another vocabulary."))
    # SQLite has one writer at a time, so what needs no lock comes first.
    shown = Answer.objects.prefetch_related("links").in_bulk([verdict.shown for verdict in verdicts if verdict.shown])
    wanted = locked(track.items.filter(pk__in=[verdict.item_id for verdict in verdicts]))
    with transaction.atomic():
        items = {item.pk: item for item in wanted}
        if not verdicts or len(items) != len(verdicts):
            raise Conflict(gettext_noop("Nothing was chosen, or an item no longer exists."))
        pairs = [(items[verdict.item_id], verdict) for verdict in verdicts]
        if any(item.decision_id != verdict.seen_decision for item, verdict in pairs):
            return _batch_of_repeat(actor, track, pairs)
        decisions = [_decision(actor, track, item, verdict, shown.get(verdict.shown)) for item, verdict in pairs]
        return _save(actor, track, "decide", decisions, verdicts)


def import_decisions(*, actor: User, track: Track, verdicts: Sequence[Verdict]) -> uuid.UUID:
    """Known answers, cleared for training. Items that are already decided keep their decision.

    A step of an import, which checks permission and holds the transaction.
    """
    undecided = set(locked(track.items.filter(decision=None)).values_list("pk", flat=True))
    verdicts = [verdict for verdict in verdicts if verdict.item_id in undecided]
    decisions = [
        Decision(item_id=verdict.item_id, kind=Decision.Kind.IMPORT, outcome=State.CONFIRMED) for verdict in verdicts
    ]
    update_rows(Item, ["cleared"], ((True, verdict.item_id) for verdict in verdicts))
    return _save(actor, track, "import_decisions", decisions, verdicts)


@transaction.atomic
def undo(*, actor: User, track: Track, batch: uuid.UUID) -> list[int]:
    """Take back a batch of one's own, except where someone has decided since. Returns the ids of the items."""
    item_ids = list(locked(track.items.filter(decision__batch=batch)).values_list("pk", flat=True))
    standing = Decision.objects.filter(batch=batch, item__track=track, item__decision=F("pk"))
    decisions = list(standing.select_related("previous", "item__suggestion"))
    if not decisions:
        raise Conflict(gettext_noop("This cannot be undone: it is already undone, or someone has decided since."))
    if decisions[0].user_id != actor.pk:
        raise PermissionDenied

    undos, restored, undo_batch = [], [], uuid.uuid4()
    for decision in decisions:
        item, previous = decision.item, decision.previous
        state = previous.outcome if previous else undecided_state(track, item, item.suggestion)
        restored.append((decision.previous_id, state, item.pk))
        undos.append(
            Decision(
                item=item,
                user=actor,
                kind=Decision.Kind.UNDO,
                batch=undo_batch,
                answer_id=decision.answer_id,
                outcome=state,
                undoes=decision,
            )
        )
    Decision.objects.bulk_create(undos, batch_size=2000)
    update_rows(Item, ["decision_id", "state"], restored)
    audit(actor, "undo", track, batch=str(batch), items=len(undos))
    if any(decision.item.revision < track.revision for decision in decisions):
        request_suggestions(track, actor)
    return item_ids


def _decision(actor: User, track: Track, item: Item, verdict: Verdict, shown: Answer | None) -> Decision:
    if shown and (shown.item_id != item.pk or shown.author_id):
        raise Conflict(STALE)
    return Decision(
        item=item,
        kind=verdict.kind,
        shown=shown,
        previous_id=item.decision_id,
        outcome=_outcome(actor, track, item, verdict),
        corrected=not _agrees(track, verdict, shown) if shown else None,
        spot_check=item.state == State.SPOT_CHECK,
        note=verdict.note,
    )


def _outcome(actor: User, track: Track, item: Item, verdict: Verdict) -> State:
    if item.state not in (State.SECOND_OPINION, State.DISPUTED):
        return State.SECOND_OPINION if track.double_review else State.CONFIRMED
    if not track.double_review:
        return State.CONFIRMED
    opinions = standing_opinions(item)
    if actor.pk in [opinion.user_id for opinion in opinions]:
        raise Conflict(gettext_noop("You have given your opinion on this. It now needs another doctor."))
    if item.state == State.DISPUTED or _repeats(track, verdict, opinions[0]):
        return State.CONFIRMED
    return State.DISPUTED


def standing_opinions(item: Item) -> list[Decision]:
    """The one or two opinions of a double review that has not ended."""
    chain = [item.decision, item.decision.previous] if item.decision else []
    count = {State.SECOND_OPINION: 1, State.DISPUTED: 2}.get(State(item.state), 0)
    return [decision for decision in chain[:count] if decision]


def _agrees(track: Track, verdict: Verdict, answer: Answer) -> bool:
    return track.traits.describe(verdict.full_output) == track.traits.describe(answer.full_output)


def _repeats(track: Track, verdict: Verdict, decision: Decision) -> bool:
    return decision.kind == verdict.kind and _agrees(track, verdict, decision.answer)


def _batch_of_repeat(actor: User, track: Track, pairs: Sequence[tuple[Item, Verdict]]) -> uuid.UUID:
    """A form sent again because its reply was lost is not stale: it is already saved."""
    for item, verdict in pairs:
        saved = item.decision
        if not (saved and saved.user_id == actor.pk and _repeats(track, verdict, saved)):
            raise Conflict(STALE)
        batch = saved.batch
    return batch


def _save(
    actor: User, track: Track, action: str, decisions: Sequence[Decision], verdicts: Sequence[Verdict]
) -> uuid.UUID:
    batch = uuid.uuid4()
    answers = [Answer(item_id=verdict.item_id, author=actor, output=verdict.output) for verdict in verdicts]
    save_answers(answers, ([label.pk for label in dict.fromkeys(verdict.labels)] for verdict in verdicts))
    for decision, answer in zip(decisions, answers, strict=True):
        decision.user, decision.batch, decision.answer = actor, batch, answer
    Decision.objects.bulk_create(decisions, batch_size=2000)
    update_rows(
        Item,
        ["decision_id", "state", "claimed_by_id", "claimed_until", "asked_by_id", "question"],
        ((decision.pk, decision.outcome, None, None, None, "", decision.item_id) for decision in decisions),
    )
    audit(actor, action, track, batch=str(batch), items=len(decisions))
    return batch
