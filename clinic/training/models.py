from pathlib import Path

from django.db import models

from clinic.files import data_path
from clinic.jobs.models import Job
from clinic.review.models import Decision, ModelVersion, Track


class TrainingRun(models.Model):
    """`decisions` are frozen when the run is asked for, and `fingerprint` sums them up with the vocabulary."""

    track = models.ForeignKey(Track, models.PROTECT, related_name="runs")
    method = models.CharField(max_length=20)
    decisions = models.ManyToManyField(Decision, related_name="+")
    fingerprint = models.CharField(max_length=64)
    job = models.OneToOneField(Job, models.PROTECT, related_name="training_run")
    losses = models.JSONField(default=list)
    version = models.OneToOneField(ModelVersion, models.PROTECT, null=True, related_name="run")
    created = models.DateTimeField(auto_now_add=True)


class Endpoint(models.Model):
    """The hospital's own language model, for one text track. Method `endpoint` makes a version from it."""

    track = models.OneToOneField(Track, models.PROTECT, related_name="endpoint")
    url = models.CharField(max_length=300)
    model = models.CharField(max_length=200)
    key = models.CharField(max_length=500, blank=True)


def checkpoints_folder(track: Track) -> Path:
    return data_path(f"checkpoints/{track.pk}")


class Comparison(models.Model):
    """A candidate and the version that was live, scored on the same `n` held-out decisions.

    `difference` is the candidate's mean score less the live one's, with its 95% interval from `low` to `high`.
    `changes` lists items that got better or worse, up to a limit; `better` and `worse` count them all.
    """

    candidate = models.ForeignKey(ModelVersion, models.PROTECT, related_name="comparisons")
    live = models.ForeignKey(ModelVersion, models.PROTECT, related_name="+")
    n = models.PositiveIntegerField()
    difference = models.FloatField(null=True)
    low = models.FloatField(null=True)
    high = models.FloatField(null=True)
    better = models.PositiveIntegerField(default=0)
    worse = models.PositiveIntegerField(default=0)
    metrics = models.JSONField(default=list)
    changes = models.JSONField(default=list)
    created = models.DateTimeField(auto_now_add=True)

    @property
    def is_worse(self) -> bool:
        return self.difference is not None and self.difference < 0

    @property
    def is_clear(self) -> bool:
        return self.low is not None and self.high is not None and (self.low > 0 or self.high < 0)
