from django.db import models
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from clinic.accounts.models import User
from clinic.review.models import ModelVersion


class Outcome(models.TextChoices):
    """How a study's first source did against its second."""

    WIN = "win", _("Win")
    TIE = "tie", _("Tie")
    LOSE = "lose", _("Lose")


class Choice(models.TextChoices):
    LEFT = "left", _("Left is better")
    TIE = "tie", _("About the same")
    RIGHT = "right", _("Right is better")
    CANNOT_JUDGE = "cannot", _("Cannot judge")


class Rubric(models.Model):
    """`items` are [name, points]. The rubric that ships with the product has no owner."""

    name = models.CharField(max_length=100)
    items = models.JSONField()
    owner = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint("name", condition=models.Q(owner=None), name="one_shipped_rubric")]

    def __str__(self) -> str:
        return self.name if self.owner_id else gettext(self.name)


class Study(models.Model):
    """A blind comparison of a first source with a second. It goes from draft to open to closed, and never back.

    The sources are two versions, a version and the originals (no `second_version`), or a sheet (neither version).
    `ready` says that the pairs are made. `rubric_name` and `rubric_items` are copied when it opens, and `statistics`
    are worked out when it closes. `first_empty` and `second_empty` count the texts whose pairs were left out.
    """

    class Status(models.TextChoices):
        DRAFT = "draft", _("Not yet open")
        OPEN = "open", _("Being rated")
        CLOSED = "closed", _("Closed")

    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    title = models.CharField(max_length=100)
    question = models.CharField(max_length=300)
    raters = models.ManyToManyField(User, related_name="+")
    rubric = models.ForeignKey(Rubric, models.PROTECT, null=True, related_name="+")
    rubric_name = models.CharField(max_length=100, blank=True)
    rubric_items = models.JSONField(default=list)
    first_version = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+")
    second_version = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+")
    file = models.CharField(max_length=200, blank=True)
    first_column = models.CharField(max_length=60, blank=True)
    second_column = models.CharField(max_length=60, blank=True)
    size = models.PositiveIntegerField()
    first_empty = models.PositiveIntegerField(default=0)
    second_empty = models.PositiveIntegerField(default=0)
    ready = models.BooleanField(default=False)
    status = models.CharField(max_length=10, choices=Status, default=Status.DRAFT)
    statistics = models.JSONField(null=True)
    created = models.DateTimeField(auto_now_add=True)
    closed = models.DateTimeField(null=True)

    @property
    def first_name(self) -> str:
        if self.first_version:
            return f"{self.first_version.track} {self.first_version}"
        return self.first_column or gettext("Text A")

    @property
    def second_name(self) -> str:
        if self.first_version:
            return str(self.second_version or gettext("Originals"))
        return self.second_column or gettext("Text B")

    @property
    def pairs_job_kind(self) -> str:
        return "write_pairs" if self.first_version_id else "read_pairs"

    @property
    def ratings(self) -> models.QuerySet[Rating]:
        return Rating.objects.filter(pair__study=self)

    def points(self, ticks: list[int]) -> int:
        return sum(self.rubric_items[index][1] for index in ticks)


class Pair(models.Model):
    """Texts as raters see them: masked and formatted alike. `number` is the sheet's row, or the item's id."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="pairs", db_index=False)
    number = models.PositiveBigIntegerField()
    prompt = models.TextField(blank=True)
    first = models.TextField()
    second = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint("study", "number", name="one_pair_per_number")]


class Rating(models.Model):
    """One rater's place for one pair, made when the study opens. `choice` is empty until he answers.

    He knows the pair only by `position`, and his answer is kept as he gave it, by left and right. So nothing on his
    page but the two texts depends on `swapped`, which puts the first source on the right.
    """

    pair = models.ForeignKey(Pair, models.CASCADE, related_name="ratings", db_index=False)
    rater = models.ForeignKey(User, models.PROTECT, related_name="+")
    position = models.PositiveIntegerField()
    swapped = models.BooleanField()
    choice = models.CharField(max_length=10, choices=Choice, blank=True)
    left_ticks = models.JSONField(default=list)
    right_ticks = models.JSONField(default=list)
    left_unsafe = models.BooleanField(default=False)
    right_unsafe = models.BooleanField(default=False)
    comment = models.TextField(blank=True)
    saved = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint("pair", "rater", name="one_rating_per_rater_and_pair")]

    @property
    def outcome(self) -> Outcome | None:
        return outcome_of(self.choice, self.swapped)

    @property
    def shown_texts(self) -> tuple[str, str]:
        return (self.pair.second, self.pair.first) if self.swapped else (self.pair.first, self.pair.second)

    @property
    def ticks_by_source(self) -> tuple[list[int], list[int]]:
        return (self.right_ticks, self.left_ticks) if self.swapped else (self.left_ticks, self.right_ticks)

    @property
    def unsafe_by_source(self) -> tuple[bool, bool]:
        return (self.right_unsafe, self.left_unsafe) if self.swapped else (self.left_unsafe, self.right_unsafe)


def outcome_of(choice: str, swapped: bool) -> Outcome | None:
    if choice in (Choice.LEFT, Choice.RIGHT):
        return Outcome.WIN if (choice == Choice.RIGHT) == swapped else Outcome.LOSE
    return Outcome.TIE if choice == Choice.TIE else None
