from django.db import models

from clinic.accounts.roles import Permission
from clinic.records.models import Holding
from clinic.review.models import Answer, Item, Track
from ml.simplify.glossary import Entry, Glossary

MAX_TERM_LENGTH = 100
MAX_PLAIN_LENGTH = 300


def the_track() -> Track:
    return Track.objects.get(capability="simplify")


class GlossaryEntry(models.Model):
    """See `ml.simplify.glossary.Entry`. `model_written` lasts until a person saves the entry."""

    term = models.CharField(max_length=MAX_TERM_LENGTH)
    plain = models.CharField(max_length=MAX_PLAIN_LENGTH)
    replaces = models.BooleanField(default=False)
    model_written = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint("term", "plain", name="one_entry_per_meaning")]


def entries_matching(query: str) -> models.QuerySet[GlossaryEntry]:
    return GlossaryEntry.objects.filter(models.Q(term__icontains=query) | models.Q(plain__icontains=query))


def current_glossary() -> Glossary:
    return Glossary(map(Entry._make, GlossaryEntry.objects.order_by("pk").values_list(*Entry._fields)))


class Source(Holding):
    """One pasted passage, or one sheet of them. The sheet's `file` is removed once it has been read."""

    open_to = (Permission.UPLOAD, Permission.REVIEW)
    page = "simplify:source"

    name = models.CharField(max_length=255)
    is_sheet = models.BooleanField()
    file = models.CharField(max_length=200, blank=True)
    level = models.CharField(max_length=10)
    cleared = models.BooleanField()
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        default_related_name = "simplify_sources"

    def __str__(self) -> str:
        return self.name


class Passage(models.Model):
    """`original` is for the source's readers alone. The item holds it masked, with its glossary entries."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="passages")
    row = models.PositiveIntegerField(null=True)
    reference = models.TextField(blank=True)
    original = models.TextField()
    item = models.OneToOneField(Item, models.PROTECT, related_name="simplify_passage")


class TypedText(models.Model):
    """An answer's sentences as typed, if they held an identifier. The answer itself is masked."""

    passage = models.ForeignKey(Passage, models.CASCADE, related_name="+")
    answer = models.OneToOneField(Answer, models.CASCADE, related_name="+")
    sentences = models.JSONField()
