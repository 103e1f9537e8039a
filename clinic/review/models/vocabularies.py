from collections import defaultdict

from django.db import models
from django.db.models.functions import Length
from django.utils.translation import gettext_lazy as _

from ml.contract import Term
from ml.terms.keys import match_key, pinyin_keys

MAX_TERM_LENGTH = 200
MAX_CODE_LENGTH = 60


class Vocabulary(models.Model):
    class Kind(models.TextChoices):
        SYMPTOMS = "symptoms", _("Symptoms")
        PATTERNS = "patterns", _("Patterns")
        TREATMENTS = "treatments", _("Treatments")
        OTHER = "other", _("Other")

    name = models.CharField(_("Name of the vocabulary"), max_length=60, unique=True)
    kind = models.CharField(_("What it holds"), max_length=12, choices=Kind, default=Kind.OTHER)
    model_written = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.name

    def active_labels(self) -> models.QuerySet[Label]:
        return self.labels.filter(status=Label.Status.ACTIVE).order_by("pk")

    def terms(self) -> list[Term]:
        rows = self.active_labels().values_list("term", "code", "synonyms")
        return [Term(term, code, tuple(synonyms)) for term, code, synonyms in rows]

    def exact_matches(self) -> dict[str, str]:
        """From match key to term. A term outranks a synonym, and a wording that names two terms names neither."""
        by_term, by_synonym = defaultdict(set), defaultdict(set)
        for term in self.terms():
            by_term[match_key(term.term)].add(term.term)
            for synonym in term.synonyms:
                by_synonym[match_key(synonym)].add(term.term)
        return {key: terms.pop() for key, terms in (by_synonym | by_term).items() if len(terms) == 1}


class Label(models.Model):
    """A standard term. It is retired and never deleted, because answers point at it."""

    class Status(models.TextChoices):
        ACTIVE = "active", _("In use")
        PROPOSED = "proposed", _("Proposed")
        RETIRED = "retired", _("Retired")

    vocabulary = models.ForeignKey(Vocabulary, models.PROTECT, related_name="labels")
    term = models.CharField(_("Standard term"), max_length=MAX_TERM_LENGTH)
    code = models.CharField(_("Code"), max_length=MAX_CODE_LENGTH, blank=True)
    synonyms = models.JSONField(default=list)
    status = models.CharField(_("Status"), max_length=10, choices=Status, default=Status.ACTIVE)
    spellings = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint("vocabulary", "term", name="one_label_per_term")]

    def __str__(self) -> str:
        return self.term

    def with_spellings(self) -> Label:
        """Fill in everything that a search may type, each between bars. A tab follows the term's own spellings."""
        own = [match_key(self.term), *pinyin_keys(self.term), match_key(self.code)]
        others = [key for synonym in self.synonyms for key in (match_key(synonym), *pinyin_keys(synonym))]
        self.spellings = "".join([*(f"|{key}|\t" for key in own), *(f"|{key}|" for key in others)])
        return self


def search_labels(labels: models.QuerySet[Label], query: str) -> models.QuerySet[Label]:
    """By characters, code, pinyin or initials: whole matches first, then prefixes, then shorter terms."""
    # Input methods put apostrophes between syllables.
    key = match_key(query).replace("'", "")
    closeness = models.Case(
        models.When(spellings__contains=f"|{key}|\t", then=0),
        models.When(spellings__contains=f"|{key}|", then=1),
        models.When(spellings__contains=f"|{key}", then=2),
        default=3,
    )
    return labels.filter(spellings__contains=key).order_by(closeness, Length("term"), "pk")
