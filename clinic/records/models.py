from pathlib import Path
from typing import ClassVar, Self

from django.db import models
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from clinic.accounts.models import User
from clinic.accounts.roles import Permission
from clinic.files import data_path
from clinic.review.models import Item

# Joins a record's chosen cells into one searchable text.
CELL_SEPARATOR = "\x1f"


class Splitting(models.TextChoices):
    LIST = "list", _("A list of terms")
    WHOLE = "whole", _("One term a cell")
    NARRATIVE = "narrative", _("Running text")


class Holding(models.Model):
    """Patients' texts that one person brought in, for any capability. `holdings` has the rules."""

    # Any one of these permissions lets a user own or be given one.
    open_to: ClassVar[tuple[Permission, ...]] = (Permission.UPLOAD,)
    # The name of a URL that takes its id.
    page: ClassVar[str]

    owner = models.ForeignKey(User, models.PROTECT)
    shared_with = models.ManyToManyField(User, related_name="+")

    class Meta:
        abstract = True

    def get_absolute_url(self) -> str:
        return reverse(self.page, args=[self.pk])

    @classmethod
    def visible_to(cls, user: User) -> models.QuerySet[Self]:
        everything = cls._default_manager.select_related("owner")
        if user.permissions.isdisjoint(cls.open_to):
            return everything.none()
        shared = cls._default_manager.filter(shared_with=user).values("pk")
        return everything.filter(models.Q(owner=user) | models.Q(pk__in=shared))

    def opens_for(self, user: User) -> bool:
        return self.visible_to(user).filter(pk=self.pk).exists()

    @property
    def kind(self) -> str:
        return self._meta.app_label

    @property
    def row(self) -> models.QuerySet[Self]:
        """Its row as it is now, to read, lock or update."""
        return type(self)._default_manager.filter(pk=self.pk)

    @property
    def is_shareable(self) -> bool:
        return True


class KeptSheet(Holding):
    """A file that is kept as it came, so that its export can be her own workbook with new columns.

    `preview` holds the first rows of each sheet, and `layout` what she said about them (see the app's `layouts`).
    Its rows count only once it is `ready`.
    """

    # Its jobs are this followed by inspect, import or export.
    job_prefix: ClassVar[str] = ""

    name = models.CharField(max_length=255, blank=True)
    file = models.CharField(max_length=200, blank=True)
    cleared = models.BooleanField()
    preview = models.JSONField(null=True)
    layout = models.JSONField(null=True)
    ready = models.BooleanField(default=False)
    record_count = models.PositiveIntegerField(default=0)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name or gettext("Pasted record")

    @property
    def path(self) -> Path:
        return data_path(self.file)

    @property
    def exports_folder(self) -> Path:
        return data_path(f"exports/{self.job_prefix}{self.pk}")

    @property
    def is_shareable(self) -> bool:
        return self.ready


class Upload(KeptSheet):
    """A researcher's file of records whose terms are converted."""

    page = "records:upload"

    class Meta:
        default_related_name = "uploads"


class Record(models.Model):
    """One row of the sheet. `row` is its number in Excel, and `text` holds only the chosen columns.

    `masked` is that text as doctors may see it, or empty if it is the same.
    """

    upload = models.ForeignKey(Upload, models.DO_NOTHING, related_name="records", db_index=False)
    row = models.PositiveIntegerField()
    identifier = models.TextField()
    text = models.TextField()
    masked = models.TextField(db_default="")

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


class Erasure(models.Model):
    """A request to erase a patient, or the receipt for a `whole` upload. Once a search ends, it names nobody.

    `kind` and `holder` say which upload, and are empty for a search of all. `findings` say where the patient's
    `identifier` occurs (see `erasure.finding.Finding`), and `versions` which models learnt from what went.
    """

    class Status(models.TextChoices):
        SEARCHING = "searching", _("Searching")
        FOUND = "found", _("Not confirmed")
        ERASING = "erasing", _("Being erased")
        DONE = "done", _("Erased")

    actor = models.ForeignKey(User, models.PROTECT, related_name="+")
    status = models.CharField(max_length=10, choices=Status, default=Status.SEARCHING)
    whole = models.BooleanField(default=False)
    kind = models.CharField(max_length=20, blank=True)
    holder = models.BigIntegerField(null=True)
    identifier = models.TextField(blank=True)
    findings = models.JSONField(default=list)
    versions = models.JSONField(default=list)
    created = models.DateTimeField(auto_now_add=True)
