from pathlib import Path

from django.db import models

from clinic.files import data_path
from clinic.records.models import Holding
from clinic.review.models import Decision, Item, Label, ModelVersion, Track, Vocabulary


class Corpus(Holding):
    """A researcher's real descriptions. They are its track's imported decisions, and its vocabulary is the dictionary.

    Synthetic texts are the track's items that have a suggestion. They have no occurrences, so they join no queue,
    and they are never records.
    """

    page = "cases:corpus"

    track = models.OneToOneField(Track, models.PROTECT, related_name="corpus")

    class Meta:
        default_related_name = "corpora"

    def __str__(self) -> str:
        return str(self.track)

    @property
    def dictionary(self) -> Vocabulary:
        assert self.track.vocabulary
        return self.track.vocabulary

    @property
    def fingerprints_folder(self) -> Path:
        return data_path(f"models/corpus-{self.pk}")

    def imported_sources(self) -> models.QuerySet[Source]:
        return self.sources.filter(cleaning__isnull=False)

    def real_items(self) -> models.QuerySet[Item]:
        return self.track.items.filter(decision__kind=Decision.Kind.IMPORT)

    def synthetic_items(self) -> models.QuerySet[Item]:
        items = self.track.items.exclude(suggestion=None).select_related("suggestion__version", "decision__answer")
        return items.order_by("-pk")


class Source(models.Model):
    """An uploaded file of descriptions. `cleaning` says what was kept, masked and dropped, once it is imported.

    `items` has the id of the item made from each row, by its number.
    """

    corpus = models.ForeignKey(Corpus, models.PROTECT, related_name="sources")
    name = models.CharField(max_length=255)
    file = models.CharField(max_length=200)
    dictionary_file = models.CharField(max_length=200, blank=True)
    cleaning = models.JSONField(null=True)
    items = models.JSONField(default=dict)


class NewWord(models.Model):
    """Why a word was proposed for the dictionary. Its label's status holds the doctor's answer."""

    label = models.OneToOneField(Label, models.CASCADE, related_name="+")
    count = models.PositiveIntegerField()
    pmi = models.FloatField()
    left_entropy = models.FloatField()
    right_entropy = models.FloatField()
    before = models.CharField(max_length=20)
    after = models.CharField(max_length=20)


class Order(models.Model):
    """A request for texts. `failed` counts those for which no draw passed the guards, with the latest `reasons`."""

    corpus = models.ForeignKey(Corpus, models.PROTECT, related_name="orders")
    topic = models.CharField(max_length=30, blank=True)
    opening = models.CharField(max_length=100, blank=True)
    count = models.PositiveIntegerField()
    failed = models.PositiveIntegerField(default=0)
    reasons = models.JSONField(default=list)


class Report(models.Model):
    version = models.OneToOneField(ModelVersion, models.PROTECT, related_name="+")
    metrics = models.JSONField()
