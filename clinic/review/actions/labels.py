from collections.abc import Sequence

from django.db import transaction

from clinic.accounts.actions import audit, authorise
from clinic.accounts.models import User
from clinic.accounts.roles import Permission
from clinic.review.actions.items import lock, outdate_suggestions
from clinic.review.models import Label, Vocabulary
from ml.messages import InputError, gettext_noop


@transaction.atomic
def save_label(
    *,
    actor: User,
    vocabulary: Vocabulary,
    label: Label | None = None,
    term: str,
    code: str = "",
    synonyms: Sequence[str] = (),
    status: str = Label.Status.ACTIVE,
) -> Label:
    """Add a term or change one. Decisions that chose it keep pointing at it, even once it is retired."""
    authorise(actor, Permission.VOCABULARIES)
    lock(vocabulary.track)
    label = label or Label(vocabulary=vocabulary)
    if vocabulary.labels.filter(term=term).exclude(pk=label.pk).exists():
        raise InputError(gettext_noop("The vocabulary already has this term."))
    before = {"term": label.term, "code": label.code, "status": label.status} if label.pk else None
    label.term, label.code, label.synonyms, label.status = term, code, list(synonyms), status
    label.with_spellings().save()
    audit(actor, "save_label", label, before=before)
    outdate_suggestions(vocabulary.track, actor)
    return label


@transaction.atomic
def propose_label(*, actor: User, vocabulary: Vocabulary, term: str) -> Label:
    """A doctor can use a proposed term at once. Models use it after someone accepts it into the vocabulary."""
    authorise(actor, Permission.REVIEW)
    spellings = Label(term=term).with_spellings().spellings
    label, created = vocabulary.labels.get_or_create(
        term=term, defaults={"status": Label.Status.PROPOSED, "spellings": spellings}
    )
    if label.status == Label.Status.RETIRED:
        raise InputError(gettext_noop("This term was retired. Put it back in use on the vocabulary's page first."))
    if created:
        audit(actor, "propose_label", label)
    return label
