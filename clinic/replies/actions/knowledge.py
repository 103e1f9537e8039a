"""Changing the graph. Drafts look it up afresh, so no change needs retraining."""

from collections.abc import Sequence

from django.core.files import File
from django.db import transaction
from django.db.models import F

from clinic.accounts.actions import audit, authorise
from clinic.accounts.models import User
from clinic.accounts.roles import Permission
from clinic.bulk import Among, insert_rows
from clinic.files import base_name, store_sheet
from clinic.jobs.actions import enqueue
from clinic.replies.models import GraphSource, GraphTriple, the_track
from clinic.review.actions.items import lock
from clinic.review.models import Track
from clinic.training.actions import request_first_model
from ml.replies.knowledge import STARTER, Triple, read_triples, standard_relation
from ml.replies.wording import fold


@transaction.atomic
def prepare() -> None:
    track, _ = Track.objects.get_or_create(capability="replies")
    starter, is_new = GraphSource.objects.get_or_create(model_written=True, defaults={"name": STARTER.name})
    if is_new:
        add_triples(starter, read_triples(STARTER))
    request_first_model(track)


def import_triples(*, actor: User, file: File) -> GraphSource:
    authorise(actor, Permission.VOCABULARIES)
    stored = store_sheet(file)
    with transaction.atomic():
        source = GraphSource.objects.create(name=base_name(file), file=stored)
        audit(actor, "import_triples", source)
        enqueue("import_triples", source.pk, owner=actor, source=source.pk)
    return source


def add_triples(source: GraphSource, triples: Sequence[Triple]) -> None:
    """Those that the graph lacks. A step of an import, which checks permission and holds the transaction."""
    lock(the_track())
    rows = {(fold(triple.head), triple.relation, fold(triple.tail)): triple for triple in triples}
    stored = GraphTriple.objects.values_list("head_key", "relation", "tail_key")
    for key in stored.filter(Among("head_key", {head for head, _, _ in rows})):
        rows.pop(key, None)
    columns = ["head", "relation", "tail", "head_key", "tail_key", "source_id"]
    insert_rows(GraphTriple, columns, ((*triple, head, tail, source.pk) for (head, _, tail), triple in rows.items()))
    GraphSource.objects.filter(pk=source.pk).update(added=F("added") + len(rows))


@transaction.atomic
def remove_source(*, actor: User, source: GraphSource) -> None:
    """Take out what it added, except what somebody has disabled. An import still under way stops."""
    authorise(actor, Permission.VOCABULARIES)
    GraphSource.objects.filter(pk=source.pk).update(removed=True)
    audit(actor, "remove_triples", source)
    enqueue("remove_triples", source.pk, owner=actor, source=source.pk)


@transaction.atomic
def save_triple(
    *, actor: User, head: str, relation: str, tail: str, corrects: GraphTriple | None = None
) -> GraphTriple:
    authorise(actor, Permission.VOCABULARIES)
    lock(the_track())
    if corrects:
        GraphTriple.objects.filter(pk=corrects.pk).update(disabled=True)
    triple, _ = GraphTriple.objects.update_or_create(
        head_key=fold(head),
        relation=standard_relation(relation),
        tail_key=fold(tail),
        defaults={"head": head, "tail": tail, "disabled": False, "source": None},
    )
    audit(actor, "save_triple", triple, corrects=corrects and corrects.pk)
    return triple


@transaction.atomic
def set_disabled(*, actor: User, triple: GraphTriple, disabled: bool) -> None:
    authorise(actor, Permission.VOCABULARIES)
    GraphTriple.objects.filter(pk=triple.pk).update(disabled=disabled)
    audit(actor, "disable_triple" if disabled else "enable_triple", triple)
