"""A doctor's step through the queue of terms, from the page or the API."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Any
from uuid import UUID

from django.db import transaction
from django.shortcuts import get_object_or_404

from clinic.accounts.models import User
from clinic.records.holdings import note_view
from clinic.review.actions import claims, decisions
from clinic.review.actions.labels import propose_label
from clinic.review.models import Item, Label, Track
from clinic.terms import cards
from ml.messages import InputError, gettext_noop

MAX_SKIPPED = 200

# The values of a `StepForm`.
Step = Mapping[str, Any]


def take_step(*, actor: User, track: Track, step: Step) -> UUID | None:
    """Returns the batch, if the step decided something."""
    if step["action"] == "ask":
        claims.ask_colleague(actor=actor, item=get_object_or_404(track.items, pk=step["item"]), question=step["text"])
    elif step["action"] != "skip":
        return decide_terms(actor=actor, track=track, steps=[step])
    return None


def next_card(*, actor: User, track: Track, skipped: Sequence[int], item_id: int | None = None) -> cards.Card | None:
    """Claim the next term, unless `item_id` names one that she holds."""
    ids = [item_id] if item_id else claims.claim_next(actor=actor, track=track, skip=skipped)
    if ids:
        note_view(actor, Item(pk=ids[0]))
    return next((cards.card(track, item) for item in cards.load_items(ids)), None)


def skipped_after(step: Step) -> list[int]:
    return [*step["skipped"][-MAX_SKIPPED:], *([step["item"]] if step["action"] == "skip" else [])]


def decide_terms(*, actor: User, track: Track, steps: Sequence[Step]) -> UUID:
    chosen: list[list[int]] = [step["labels"] if step["action"] in ("save", "propose") else [] for step in steps]
    wanted = {pk for ids in chosen for pk in ids}
    found = Label.objects.in_bulk(wanted)
    if len(found) < len(wanted):
        raise InputError(gettext_noop("A chosen term does not exist."))
    # A proposed term is kept only with its decision.
    with transaction.atomic() if any(step["action"] == "propose" for step in steps) else nullcontext():
        verdicts = [
            _verdict(actor, track, step, [found[pk] for pk in ids]) for step, ids in zip(steps, chosen, strict=True)
        ]
        return decisions.decide(actor=actor, track=track, verdicts=verdicts)


def _verdict(actor: User, track: Track, step: Step, labels: list[Label]) -> decisions.Verdict:
    action = step["action"]
    if action == "propose" and step["text"] and track.vocabulary:
        labels.append(propose_label(actor=actor, vocabulary=track.vocabulary, term=step["text"]))
    elif action == "propose" or (action == "save" and not labels):
        raise InputError(gettext_noop("Choose a term, or say that none fits."))
    split = action == "split"
    note = step["text"] if split else ""
    return decisions.Verdict(step["item"], step["seen"], step["shown"], labels, wrong_split=split, note=note)
