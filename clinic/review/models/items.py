from django.db import models
from django.utils.translation import gettext_lazy as _

from clinic.accounts.models import User
from clinic.review.models.tracks import ModelVersion, Track
from clinic.review.models.vocabularies import Label
from ml.contract import Json


class State(models.TextChoices):
    WAITING = "waiting", _("Being converted")
    EXACT = "exact", _("From the vocabulary")
    MACHINE = "machine", _("Machine only")
    SPOT_CHECK = "spot_check", _("Machine only, drawn for a check")
    FLAGGED = "flagged", _("Pending")
    SECOND_OPINION = "second", _("Awaiting a second doctor")
    DISPUTED = "disputed", _("Disputed")
    CONFIRMED = "confirmed", _("Confirmed")


QUEUED_STATES = [State.SPOT_CHECK, State.FLAGGED, State.SECOND_OPINION, State.DISPUTED]
SETTLED_STATES = [State.EXACT, State.MACHINE, State.SPOT_CHECK, State.CONFIRMED]


class Item(models.Model):
    """One input of one track, however often it occurs.

    `suggestion` is the machine's latest answer, made at the track's `revision`, and `decision` the latest that has
    not been undone. `state` is the decision's outcome, else `undecided_state`. `held_out` items score models and
    never train them; `cleared` ones come from a source that may be used for training.
    """

    track = models.ForeignKey(Track, models.PROTECT, related_name="items", db_index=False)
    key = models.CharField(max_length=200)
    text = models.TextField()
    extra = models.JSONField(null=True)
    held_out = models.BooleanField()
    spot_check = models.BooleanField()
    cleared = models.BooleanField(db_default=False)
    occurrences = models.PositiveIntegerField(db_default=0)
    revision = models.PositiveIntegerField(db_default=0)
    suggestion = models.ForeignKey("Answer", models.SET_NULL, null=True, related_name="+")
    decision = models.ForeignKey("Decision", models.PROTECT, null=True, related_name="+")
    state = models.CharField(max_length=10, choices=State, db_default=State.WAITING)
    queued = models.GeneratedField(
        expression=models.Q(state__in=QUEUED_STATES, occurrences__gt=0),
        output_field=models.BooleanField(),
        db_persist=True,
    )
    claimed_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    claimed_until = models.DateTimeField(null=True)
    asked_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    question = models.TextField(db_default="")

    class Meta:
        constraints = [models.UniqueConstraint("track", "key", name="one_item_per_key")]
        indexes = [
            models.Index(fields=["track", "-occurrences", "id"], condition=models.Q(queued=True), name="item_queue"),
            models.Index(fields=["track", "state", "occurrences"], name="item_coverage"),
            models.Index(fields=["track", "revision", "id"], name="item_staleness"),
        ]

    @property
    def input(self) -> Json:
        """The engine's input line."""
        return {"text": self.text, **(self.extra or {})}

    @property
    def current_answer(self) -> Answer | None:
        """The confirmed answer, else the machine's. One doctor's half of a double review is never shown as it."""
        return self.decision.answer if self.decision and self.state == State.CONFIRMED else self.suggestion


def undecided_state(track: Track, item: Item, suggestion: Answer | None) -> State:
    if not suggestion:
        return State.WAITING
    if suggestion.output.get("flagged") or track.traits.always_review:
        return State.FLAGGED
    if not suggestion.version_id:
        return State.EXACT
    return State.SPOT_CHECK if item.spot_check else State.MACHINE


class Answer(models.Model):
    """Immutable. By a person (`author`), a model (`version`), or neither: the vocabulary itself.

    `output` is the engine's output line, less `labels`, which are foreign keys so that they follow a renamed term.
    """

    item = models.ForeignKey(Item, models.CASCADE, related_name="answers")
    version = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+", db_index=False)
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    output = models.JSONField()

    @property
    def labels(self) -> list[Label]:
        return [link.label for link in self.links.all()]

    @property
    def full_output(self) -> Json:
        return {**self.output, "labels": [label.term for label in self.labels]}


class AnswerLabelManager(models.Manager["AnswerLabel"]):
    def get_queryset(self) -> models.QuerySet[AnswerLabel]:
        return super().get_queryset().select_related("label").order_by("pk")


class AnswerLabel(models.Model):
    answer = models.ForeignKey(Answer, models.CASCADE, related_name="links")
    label = models.ForeignKey(Label, models.PROTECT, related_name="+")

    objects = AnswerLabelManager()


class Decision(models.Model):
    """Append-only. `previous` chains an item's decisions, and an undo is a decision that `undoes` another.

    Decisions saved in one step share a `batch` and are undone together. `outcome` is the state that the decision
    gives its item. `corrected` compares it with the suggestion `shown`, and is null if there was none.
    """

    class Kind(models.TextChoices):
        ANSWER = "answer", _("Answered")
        WRONG_SPLIT = "split", _("Wrong split")
        IMPORT = "import", _("Imported")
        UNDO = "undo", _("Undone")

    item = models.ForeignKey(Item, models.PROTECT, related_name="decisions")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    created = models.DateTimeField(auto_now_add=True)
    kind = models.CharField(max_length=10, choices=Kind)
    batch = models.UUIDField(db_index=True)
    shown = models.ForeignKey(Answer, models.PROTECT, null=True, related_name="+")
    answer = models.ForeignKey(Answer, models.PROTECT, related_name="+")
    outcome = models.CharField(max_length=10, choices=State)
    corrected = models.BooleanField(null=True)
    spot_check = models.BooleanField(default=False)
    note = models.TextField(blank=True)
    previous = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    undoes = models.OneToOneField("self", models.PROTECT, null=True, related_name="undo")

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(kind="undo", undoes__isnull=False)
                | (~models.Q(kind="undo") & models.Q(undoes=None)),
                name="only_an_undo_undoes",
            )
        ]
