"""Every doctor sees every consultation, masked. Each showing and each download is audited."""

from collections.abc import Iterator
from pathlib import Path

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from clinic.accounts.actions import audit, authorise
from clinic.accounts.models import User
from clinic.accounts.roles import Permission
from clinic.records.holdings import note_view
from clinic.replies.models import Consultation, the_track
from clinic.review import datasets
from clinic.review.models import Answer, Decision, State
from clinic.spreadsheets.writer import Table, write_tables
from clinic.web.tags import when
from ml.identifiers import mask
from ml.replies.dialogue import last_message, read_turns

CONSULTATIONS = Consultation.objects.select_related("item__suggestion", "item__decision__answer", "item__claimed_by")
ANSWERED = Q(closed=True) | Q(item__state=State.CONFIRMED)


def waiting() -> QuerySet[Consultation]:
    return CONSULTATIONS.exclude(ANSWERED).order_by("-urgent", "last_heard", "pk")


def view_consultations(*, actor: User, answered: bool) -> QuerySet[Consultation]:
    authorise(actor, Permission.REVIEW)
    note_view(actor, the_track(), answered=answered)
    return CONSULTATIONS.filter(ANSWERED).order_by("-last_heard") if answered else waiting()


def view_consultation(*, actor: User, consultation: Consultation) -> None:
    authorise(actor, Permission.REVIEW)
    note_view(actor, consultation)


def reply_for(reader: User, reply: Answer) -> str:
    """A doctor may have typed the patient's name, which only she sees."""
    return reply.output["text"] if reply.author_id == reader.pk else mask(reply.output["text"])


def export_replies(*, actor: User, out: Path) -> None:
    """Every reply approved here, after the message that it answers."""
    authorise(actor, Permission.REVIEW)
    track = the_track()
    audit(actor, "export_replies", track)
    references = dict(Consultation.objects.values_list("pk", "reference"))
    approved = datasets.confirmed(track).filter(kind=Decision.Kind.ANSWER).select_related("item", "answer", "user")

    def rows() -> Iterator[list[str | int]]:
        for decision in approved.order_by("pk").iterator(chunk_size=500):
            number = int(decision.item.key.partition(":")[0])
            values = {"who": decision.user, "time": when(decision.created)}
            label = _("Machine-assisted text, checked and approved by %(who)s on %(time)s.") % values
            message = last_message(read_turns(decision.item.input))
            yield [number, references.get(number, ""), message, reply_for(actor, decision.answer), label]

    header = ["#", _("Reference"), _("Patient's message"), _("Approved reply"), _("Status")]
    write_tables(out, [Table(_("Approved replies"), header, rows())])
