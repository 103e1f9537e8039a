from django.db import models

from clinic.accounts.models import User
from clinic.review.models import Answer, Item, State, Track
from ml.replies.dialogue import DOCTOR, Turn, last_message, read_turns
from ml.replies.knowledge import MAX_FIELD_LENGTH

MAX_REFERENCE_LENGTH = 100


def the_track() -> Track:
    return Track.objects.get(capability="replies")


class Consultation(models.Model):
    """`item` is the reply that is due, or was last given. Its input holds the turns so far, masked.

    A new message, or a change in the graph, makes a new item. The keys of all its items start with its id.
    A `closed` consultation needs no reply until the patient writes again.
    """

    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    reference = models.CharField(max_length=MAX_REFERENCE_LENGTH, blank=True)
    # The reference before masking. It is never shown, and serves only to find a patient who asks to be erased.
    identifier = models.TextField(db_default="")
    cleared = models.BooleanField()
    item = models.OneToOneField(Item, models.PROTECT, null=True, related_name="consultation")
    urgent = models.BooleanField(default=False)
    closed = models.BooleanField(default=False)
    last_heard = models.DateTimeField()

    @property
    def current(self) -> Item:
        assert self.item, "It lacks an item only within the transaction that makes it."
        return self.item

    @property
    def key_prefix(self) -> str:
        return f"{self.pk}:"

    @property
    def turns(self) -> list[Turn]:
        return read_turns(self.current.input)

    @property
    def last_message(self) -> str:
        return last_message(self.turns)

    @property
    def approved(self) -> Answer | None:
        item = self.current
        return item.decision.answer if item.decision and item.state == State.CONFIRMED else None

    @property
    def turns_with_reply(self) -> list[Turn]:
        return self.turns + ([Turn(DOCTOR, self.approved.output["text"])] if self.approved else [])


class GraphSource(models.Model):
    """A file of triples, or the starter. `added` leaves out those that the graph already had."""

    name = models.CharField(max_length=255)
    model_written = models.BooleanField(default=False)
    file = models.CharField(max_length=200, blank=True)
    added = models.PositiveIntegerField(default=0)
    removed = models.BooleanField(default=False)
    created = models.DateTimeField(auto_now_add=True)


class GraphTriple(models.Model):
    """A disabled or corrected triple stays as a disabled row, so that no later import brings it back.

    The keys are the folded names. A triple that somebody typed has no `source`.
    """

    head = models.CharField(max_length=MAX_FIELD_LENGTH)
    relation = models.CharField(max_length=MAX_FIELD_LENGTH)
    tail = models.CharField(max_length=MAX_FIELD_LENGTH)
    head_key = models.TextField()
    tail_key = models.TextField()
    disabled = models.BooleanField(db_default=False)
    source = models.ForeignKey(GraphSource, models.PROTECT, null=True, related_name="triples")

    class Meta:
        constraints = [models.UniqueConstraint("head_key", "relation", "tail_key", name="one_row_per_triple")]
        indexes = [
            models.Index(fields=["tail_key", "relation", "disabled", "head_key"], name="triple_by_tail"),
            models.Index(fields=["id"], condition=models.Q(disabled=True), name="disabled_triples"),
        ]
