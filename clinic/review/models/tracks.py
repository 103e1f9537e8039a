from pathlib import Path

from django.db import models
from django.urls import reverse

from clinic.accounts.models import User
from clinic.files import data_path
from clinic.review.capabilities import CAPABILITIES, Capability
from clinic.review.models.vocabularies import Vocabulary


class Track(models.Model):
    """One line of items, decisions and model versions: a vocabulary's conversions, a corpus, or staging.

    `revision` rises whenever a release or a change of vocabulary could change the suggestions.
    """

    capability = models.CharField(max_length=20)
    vocabulary = models.OneToOneField(Vocabulary, models.PROTECT, null=True, related_name="track")
    revision = models.PositiveIntegerField(default=1)
    double_review = models.BooleanField(default=False)
    retrain_after = models.PositiveIntegerField(null=True)
    retrain_nightly = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.vocabulary.name if self.vocabulary else str(self.traits.title)

    @property
    def traits(self) -> Capability:
        return CAPABILITIES[self.capability]

    @property
    def queue_url(self) -> str:
        return reverse(self.traits.queue_url, args=[self.pk])

    def live(self) -> Release | None:
        return self.releases.select_related("version").last()


class ModelVersion(models.Model):
    """Frozen once made. `summary` is the manifest's; an imported version has no decisions here."""

    track = models.ForeignKey(Track, models.PROTECT, related_name="versions")
    number = models.PositiveIntegerField()
    method = models.CharField(max_length=20)
    folder = models.CharField(max_length=200)
    checksum = models.CharField(max_length=64)
    summary = models.JSONField()
    examples = models.PositiveIntegerField()
    decisions = models.ManyToManyField("review.Decision", related_name="+")
    created = models.DateTimeField(auto_now_add=True)
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint("track", "number", name="one_version_per_number")]

    def __str__(self) -> str:
        return f"v{self.number} ({self.method})"

    @property
    def path(self) -> Path:
        return data_path(self.folder)


class Release(models.Model):
    """Append-only: the latest says which version is live. `fallback` is what a rollback returns to."""

    track = models.ForeignKey(Track, models.PROTECT, related_name="releases")
    version = models.ForeignKey(ModelVersion, models.PROTECT, related_name="releases")
    threshold = models.FloatField(null=True)
    fallback = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    reason = models.TextField(blank=True)
    created = models.DateTimeField(auto_now_add=True)
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
