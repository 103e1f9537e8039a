from pathlib import Path

from django.db import models
from django.utils.translation import gettext_lazy as _

from clinic.accounts.models import User
from clinic.files import data_path
from clinic.review.models import Item

# Joins a record's chosen cells into one searchable text.
CELL_SEPARATOR = "\x1f"


class Splitting(models.TextChoices):
    LIST = "list", _("A list of terms")
    WHOLE = "whole", _("One term a cell")
    NARRATIVE = "narrative", _("Running text")


class Upload(models.Model):
    """A researcher's file, kept as it came.

    `preview` holds the first rows of each sheet, and `layout` what she said about them (see `layouts.Layout`).
    Its records count only once it is `ready`.
    """

    owner = models.ForeignKey(User, models.PROTECT, related_name="uploads")
    name = models.CharField(max_length=255)
    file = models.CharField(max_length=200)
    cleared = models.BooleanField()
    preview = models.JSONField(null=True)
    layout = models.JSONField(null=True)
    ready = models.BooleanField(default=False)
    record_count = models.PositiveIntegerField(default=0)
    created = models.DateTimeField(auto_now_add=True)

    @property
    def path(self) -> Path:
        return data_path(self.file)

    @property
    def exports_folder(self) -> Path:
        return data_path(f"exports/{self.pk}")


class Record(models.Model):
    """One row of the sheet. `row` is its number in Excel, and `text` holds only the chosen columns."""

    upload = models.ForeignKey(Upload, models.DO_NOTHING, related_name="records", db_index=False)
    row = models.PositiveIntegerField()
    identifier = models.TextField()
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint("upload", "row", name="one_record_per_row")]


class Mention(models.Model):
    """A span of a record's text. It carries no label, so no correction or rollback rewrites it."""

    record = models.ForeignKey(Record, models.DO_NOTHING, related_name="mentions")
    item = models.ForeignKey(Item, models.DO_NOTHING, related_name="mentions")
    cell = models.PositiveSmallIntegerField()
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()


class Tally(models.Model):
    """How often an item occurs in a ready upload, so that no page has to count mentions."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="tallies", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="tallies")
    count = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint("upload", "item", name="one_tally_per_item")]
