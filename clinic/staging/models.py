from pathlib import Path

from django.db import models

from clinic.accounts.roles import Permission
from clinic.errors import Conflict
from clinic.records.models import KeptSheet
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


class Source(KeptSheet):
    """An uploaded sheet, or one pasted record, which has no `file`."""

    open_to = (Permission.UPLOAD, Permission.REVIEW)
    page = "staging:source"
    job_prefix = "staging_"

    class Meta:
        default_related_name = "staging_sources"

    @property
    def export_path(self) -> Path:
        return self.exports_folder / "workbook.xlsx"


class Entry(models.Model):
    """One record, at its `row` in Excel. Identical records share an item, and one without text has none."""

    source = models.ForeignKey(Source, models.DO_NOTHING, related_name="entries", db_index=False)
    row = models.PositiveIntegerField()
    identifier = models.TextField()
    item = models.ForeignKey(Item, models.DO_NOTHING, null=True, related_name="staging_entries")

    class Meta:
        constraints = [models.UniqueConstraint("source", "row", name="one_entry_per_row")]
