"""Retraining, comparing and promoting. A track is one line of model versions."""

from typing import Any

from django.http import FileResponse, Http404
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from rest_framework import serializers as s

from clinic.accounts.roles import Permission
from clinic.api.operations import FILE, Call, Waiting, operation
from clinic.api.paging import Paging, page_of, paged
from clinic.api.shapes import Input, JobShape, Translated
from clinic.api.waiting import finish, finished
from clinic.jobs.models import Job, latest_job
from clinic.review.models import ModelVersion, Release, Track
from clinic.training import actions
from clinic.training.forms import ArchiveForm, PromotionForm, SettingsForm, ThresholdForm
from clinic.training.models import Comparison, TrainingRun
from clinic.training.views.versions import archive_of, changes_of
from ml.capabilities import METHODS
from ml.folders import MAX_ARCHIVE_BYTES

ADMINS = Permission.ADMINISTER


class ReleaseShape(s.ModelSerializer):
    created_by = s.CharField()

    class Meta:
        model = Release
        fields = ("id", "version", "threshold", "reason", "created", "created_by")


class TrackShape(s.ModelSerializer):
    name = s.CharField(source="__str__")
    live = ReleaseShape(allow_null=True)
    methods = s.SerializerMethodField()

    class Meta:
        model = Track
        fields = ("id", "name", "capability", "vocabulary", "live", "methods", *SettingsForm.base_fields)

    def get_methods(self, track: Track) -> list[str]:
        return list(METHODS[track.capability])


class VersionShape(s.ModelSerializer):
    metrics = s.DictField(source="summary.metrics", default=dict)
    notes = s.ListField(child=Translated(), source="summary.notes", default=list)
    curve = s.ListField(
        child=s.DictField(), source="summary.curve", default=list, help_text="Thresholds to choose from."
    )

    class Meta:
        model = ModelVersion
        fields = ("id", "track", "number", "method", "checksum", "examples", "created", "metrics", "notes", "curve")


class ComparisonShape(s.ModelSerializer):
    needs_reason = s.SerializerMethodField(help_text="It scored worse than the live one, or lost a study to it.")
    metrics = s.ListField(child=s.ListField(), help_text="Each with its name and both versions' values.")
    changes = s.SerializerMethodField()

    class Meta:
        model = Comparison
        fields = ("candidate", "live", "n", "difference", "low", "high", "better", "worse")
        fields += ("needs_reason", "metrics", "changes")  # type: ignore[assignment]

    def get_needs_reason(self, comparison: Comparison) -> bool:
        return actions.is_worse(comparison)

    def get_changes(self, comparison: Comparison) -> list[dict[str, Any]]:
        return changes_of(comparison)


class TrackFilter(Paging):
    capability = s.ChoiceField(list(METHODS), required=False)


class TrackSettings(Input):
    form = SettingsForm


class Retraining(Input):
    method = s.CharField(max_length=20, required=False, help_text="One of the track's `methods`. Else the usual one.")


class Archive(Input):
    form = ArchiveForm


class Promotion(Input):
    form = PromotionForm


class Threshold(Input):
    form = ThresholdForm


@operation(ADMINS, query=TrackFilter, returns=page_of(TrackShape))
def tracks(request: Call) -> dict[str, Any]:
    """List the tracks, each with its live release."""
    return paged(request, Track.objects.filter(**request.given("capability")).select_related("vocabulary"), "pk")


@operation(ADMINS, body=TrackSettings, returns=TrackShape)
def configure_track(request: Call, track_id: int) -> Track:
    """Change how a track is reviewed and retrained."""
    track = get_object_or_404(Track, pk=track_id)
    if track.traits.writes_text and request.values.get("double_review"):
        raise s.ValidationError({"double_review": [_("Written text is judged in studies, not by double review.")]})
    current = {name: getattr(track, name) for name in SettingsForm.base_fields}
    actions.configure(actor=request.user, track=track, **current | request.values)
    track.refresh_from_db()
    return track


@operation(ADMINS, body=Retraining, query=Waiting, returns=VersionShape, status=201)
def retrain(request: Call, track_id: int) -> ModelVersion:
    """Train a new version.

    It goes live only when it is promoted.
    """
    track = get_object_or_404(Track, pk=track_id)
    method = request.values.get("method") or actions.default_method(track)
    return _trained(request, actions.retrain(actor=request.user, track=track, method=method))


@operation(ADMINS, query=Waiting, returns=VersionShape)
def training_run(request: Call, run_id: int) -> ModelVersion:
    """Get the version that a run trained."""
    return _trained(request, get_object_or_404(TrainingRun, pk=run_id))


@operation(ADMINS, query=Paging, returns=page_of(VersionShape))
def versions(request: Call, track_id: int) -> dict[str, Any]:
    """List a track's versions, newest first."""
    return paged(request, get_object_or_404(Track, pk=track_id).versions.all(), "-number")


@operation(ADMINS, body=Archive, query=Waiting, returns=JobShape, max_file_bytes=MAX_ARCHIVE_BYTES)
def import_model(request: Call, track_id: int) -> Job:
    """Import another installation's model as a candidate."""
    track = get_object_or_404(Track, pk=track_id)
    return finished(request, actions.import_model(actor=request.user, track=track, **request.values))


@operation(ADMINS, returns=FILE)
def download_model(request: Call, version_id: int) -> FileResponse:
    """Download a version as an archive."""
    return archive_of(request.user, get_object_or_404(ModelVersion, pk=version_id))


@operation(ADMINS, query=Waiting, returns=ComparisonShape)
def compare(request: Call, version_id: int) -> Comparison:
    """Score a version beside the live one, on held-out decisions."""
    version = get_object_or_404(ModelVersion, pk=version_id)
    actions.request_comparison(actor=request.user, candidate=version)
    return _compared(request, version)


@operation(ADMINS, query=Waiting, returns=ComparisonShape)
def comparison(request: Call, version_id: int) -> Comparison:
    """Get a version's last comparison with the one that is live now."""
    return _compared(request, get_object_or_404(ModelVersion, pk=version_id))


@operation(ADMINS, body=Promotion, returns=ReleaseShape)
def promote(request: Call, version_id: int) -> Release:
    """Make a version live.

    It must have been compared, and needs a `reason` if it did worse.
    """
    return actions.promote(actor=request.user, version=get_object_or_404(ModelVersion, pk=version_id), **request.values)


@operation(ADMINS, returns=ReleaseShape)
def roll_back(request: Call, release_id: int) -> Release:
    """Undo the live release."""
    return actions.roll_back(actor=request.user, release=get_object_or_404(Release, pk=release_id))


@operation(ADMINS, body=Threshold, returns=ReleaseShape)
def set_threshold(request: Call, release_id: int) -> Release:
    """Choose a point on the live version's curve, or with null its own threshold."""
    return actions.set_threshold(
        actor=request.user, release=get_object_or_404(Release, pk=release_id), **request.values
    )


def _trained(request: Call, run: TrainingRun) -> ModelVersion:
    finish(request, run.job, "training_run", run.pk)
    return get_object_or_404(ModelVersion, run=run)


def _compared(request: Call, version: ModelVersion) -> Comparison:
    finish(request, latest_job("compare", version.pk), "compare", version.pk)
    if not (found := actions.current_comparison(version, version.track.live())):
        raise Http404
    return found
