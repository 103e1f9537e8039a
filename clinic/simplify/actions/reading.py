"""Who sees which passages. Each showing and each download is audited."""

from pathlib import Path

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet

from clinic.accounts.actions import audit
from clinic.accounts.models import User
from clinic.accounts.roles import Permission
from clinic.records import holdings
from clinic.simplify import handouts
from clinic.simplify.models import Passage, Source
from clinic.spreadsheets.writer import write_tables


def visible_passages(user: User) -> QuerySet[Passage]:
    """Doctors see every passage, masked. Others see those of the sources that they may open."""
    passages = Passage.objects.select_related("source", "item__suggestion__version", "item__decision__answer")
    return passages if Permission.REVIEW in user.permissions else passages.filter(source__in=Source.visible_to(user))


def view_passage(*, actor: User, passage: Passage, handout: bool = False) -> None:
    if not visible_passages(actor).filter(pk=passage.pk).exists():
        raise PermissionDenied
    holdings.note_view(actor, passage, handout=handout)


def view_source(*, actor: User, source: Source) -> QuerySet[Passage]:
    holdings.read(actor, source)
    return source.passages.order_by("pk")


def export_source(*, actor: User, source: Source, out: Path) -> None:
    holdings.authorise_reader(actor, source)
    audit(actor, "export_passages", source)
    write_tables(out, [handouts.export_table(source)])
