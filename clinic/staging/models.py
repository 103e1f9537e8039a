from pathlib import Path

from django.db import models
from django.utils.translation import gettext

from clinic.accounts.models import User
from clinic.errors import Conflict
from clinic.files import data_path
from clinic.review.models import Item, Track
from ml.messages import gettext_noop
from ml.staging.markers import DEFAULT_UPPER_LIMITS


class Configuration(models.Model):
    """One row. `limits` holds the upper limits of normal that an administrator has saved."""

    track = models.OneToOneField(Track, models.PROTECT, related_name="+")
    enabled = models.BooleanField(default=True)
    limits = models.JSONField(default=dict)

    @property
    def upper_limits(self) -> dict[str, float]:
        return DEFAULT_UPPER_LIMITS | self.limits


def configuration() -> Configuration:
    defaults = {"track": lambda: Track.objects.create(capability="staging")}
    return Configuration.objects.select_related("track").get_or_create(pk=1, defaults=defaults)[0]


def is_enabled() -> bool:
    return not Configuration.objects.filter(enabled=False).exists()


def enabled_track() -> Track:
    """Every page, action and job starts here, which is how the administrator's switch stops them all."""
    current = configuration()
    if not current.enabled:
        raise Conflict(gettext_noop("Staging is switched off. An administrator can switch it on."))
    return current.track


class Source(models.Model):
    """An uploaded sheet, kept as it came, or one pasted record, which has no `file`.

    `preview` holds the first rows of each sheet, and `layout` what its owner said about them (see `layouts.Layout`).
    Its entries count only once it is `ready`.
    """

    owner = models.ForeignKey(User, models.PROTECT, related_name="staging_sources")
    name = models.CharField(max_length=255, blank=True)
    file = models.CharField(max_length=200, blank=True)
    cleared = models.BooleanField()
    preview = models.JSONField(null=True)
    layout = models.JSONField(null=True)
    ready = models.BooleanField(default=False)
    record_count = models.PositiveIntegerField(default=0)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name or gettext("Pasted record")

    @property
    def path(self) -> Path:
        return data_path(self.file)

    @property
    def export_path(self) -> Path:
        return data_path(f"exports/staging-{self.pk}.xlsx")


class Entry(models.Model):
    """One record, at its `row` in Excel. Identical records share an item, and one without text has none."""

    source = models.ForeignKey(Source, models.DO_NOTHING, related_name="entries", db_index=False)
    row = models.PositiveIntegerField()
    identifier = models.TextField()
    item = models.ForeignKey(Item, models.DO_NOTHING, null=True, related_name="staging_entries")

    class Meta:
        constraints = [models.UniqueConstraint("source", "row", name="one_entry_per_row")]
