"""Confirming stages, the cohort's figures, and the administrator's settings."""

from collections.abc import Sequence
from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers as s

from clinic.accounts.roles import Permission
from clinic.api.operations import Call, operation
from clinic.api.paging import Search, page_of, paged
from clinic.api.shapes import Claim, Input, ItemShape, Turn, Undo, Undone, checked, id_field
from clinic.api.staging_shapes import ByMarker, Stage, Standing, WithText, standing
from clinic.review import queues
from clinic.review.actions import claims
from clinic.review.models import Item
from clinic.staging import actions
from clinic.staging.cards import Card
from clinic.staging.cohort import Cohort, countable_entries
from clinic.staging.forms import SettingsForm, StepForm
from clinic.staging.models import Source, configuration, enabled_track
from clinic.terms.steps import skipped_after

DOCTORS = Permission.REVIEW


class StageOpinion(s.Serializer):
    doctor = s.CharField(source="user")
    answer = Stage(source="answer.output")


class StagingCard(WithText, Standing, ItemShape):
    edition = s.IntegerField(source="card.edition")
    opinions = StageOpinion(many=True, source="card.opinions", help_text="Only in a dispute.")


class StagingTurn(Turn):
    card = StagingCard(allow_null=True)


class StagingStep(Input):
    form = StepForm


class Confirmed(Standing, ItemShape):
    pass


class CohortChoice(Input):
    source: Any = id_field(required=False, help_text="One sheet. Otherwise every record that you may see.")


class Band(s.Serializer):
    name = s.CharField()
    count = s.IntegerField(help_text="Confirmed records.")
    pending = s.IntegerField()
    groups = s.ListField(child=s.ListField(), help_text="Pairs of stage group and count.")


class CohortShape(s.Serializer):
    total = s.IntegerField()
    confirmed = s.IntegerField()
    agreement = s.FloatField(allow_null=True, help_text="The share of confirmed stages that were suggested.")
    distribution = Band(many=True)
    markers = s.ListField(child=s.DictField(), help_text="For each marker, its quartiles in stages I to IV.")


class StagingSettings(Input):
    enabled = s.BooleanField()
    upper_limits = ByMarker(child=s.FloatField(), help_text="By marker. Those left out stay as they are.")


@operation(DOCTORS, body=Claim, returns=StagingTurn)
def next_stage(request: Call) -> dict[str, Any]:
    """Claim the next record."""
    item = actions.open_item(request.values["item"]) if request.values["item"] else None
    if item:
        claims.claim(actor=request.user, item=item)
    return _turn(request, request.values["skipped"], item)


@operation(DOCTORS, body=StagingStep, returns=StagingTurn)
def stage_step(request: Call) -> dict[str, Any]:
    """Confirm one record's stage and claim the next.

    `group` is the stage, such as IIIA, and must fit `t`, `n` and `m`, of which any may be left unknown.
    """
    step, batch = request.values, None
    if step["action"] != "skip":
        choice = {name: step[name] for name in ("t", "n", "m", "group")} if step["action"] == "save" else None
        item = actions.open_item(step["item"])
        actions.confirm(actor=request.user, item=item, seen=step["seen"], shown=step["shown"], choice=choice)
        batch = item.decisions.filter(user=request.user).values_list("batch", flat=True).latest("pk")
    return _turn(request, skipped_after(step)) | {"batch": batch}


@operation(DOCTORS, body=Undo, returns=Undone)
def undo_stage(request: Call) -> dict[str, Any]:
    """Take back a stage that you confirmed."""
    return {"items": [actions.undo(actor=request.user, **request.values)]}


@operation(DOCTORS, query=Search, returns=page_of(Confirmed))
def confirmed_stages(request: Call) -> dict[str, Any]:
    """List the confirmed records, masked, latest first."""
    items = actions.view_confirmed(actor=request.user, query=request.options["q"])
    items = items.select_related("suggestion", "decision__answer")
    return paged(request, items, "-decision_id", shown=lambda found: [vars(item) | standing(item) for item in found])


@operation(*actions.MAY_SUBMIT, query=CohortChoice, returns=CohortShape)
def cohort(request: Call) -> Cohort:
    """Count the stages, and sum up the markers by stage."""
    enabled_track()
    entries, visible = countable_entries(request.user), Source.visible_to(request.user)
    if "source" in request.options:
        entries = entries.filter(source=get_object_or_404(visible, pk=request.options["source"]))
    return Cohort(entries, configuration().upper_limits)


@operation(Permission.ADMINISTER, returns=StagingSettings)
def staging_settings(request: Call) -> Any:
    """Get the switch and the markers' upper limits of normal."""
    return configuration()


@operation(Permission.ADMINISTER, body=StagingSettings, returns=StagingSettings)
def configure_staging(request: Call) -> Any:
    """Switch staging on or off, and set upper limits of normal."""
    known, given = configuration().upper_limits, request.values["upper_limits"]
    limits = checked(SettingsForm(data=known | given)).cleaned_data
    actions.configure(
        actor=request.user, enabled=request.values["enabled"], limits={name: limits[name] for name in known}
    )
    return configuration()


def _turn(request: Call, skipped: Sequence[int], item: Item | None = None) -> dict[str, Any]:
    track = enabled_track()
    if not item and (ids := claims.claim_next(actor=request.user, track=track, skip=skipped)):
        item = actions.open_item(ids[0])
    if not item:
        return {"card": None, "remaining": queues.remaining(request.user, track), "skipped": skipped}
    actions.view_item(actor=request.user, item=item)
    return {"card": vars(item) | standing(item) | {"card": Card(item)}, "skipped": skipped}
