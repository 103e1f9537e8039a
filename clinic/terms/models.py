from pathlib import Path

from django.db import models
from django.utils.translation import gettext_lazy as _

from clinic.accounts.models import User
from clinic.files import data_path
from clinic.review.models import Vocabulary


class SheetImport(models.Model):
    """A sheet of terms or of known pairs. `changes` is what it would do, and once `applied` what it did."""

    class Holds(models.TextChoices):
        TERMS = "terms", _("Standard terms: columns code, term, synonyms")
        PAIRS = "pairs", _("Known pairs: columns original, standard")

    vocabulary = models.ForeignKey(Vocabulary, models.PROTECT, related_name="+")
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    name = models.CharField(max_length=255)
    file = models.CharField(max_length=200)
    holds = models.CharField(max_length=5, choices=Holds)
    changes = models.JSONField(null=True)
    applied = models.BooleanField(default=False)
    batch = models.UUIDField(null=True)
    created = models.DateTimeField(auto_now_add=True)

    @property
    def path(self) -> Path:
        return data_path(self.file)
