"""A patient is erased in two steps, because one id can mean different people in different files: find, then erase."""

from collections.abc import Collection

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Model, QuerySet

from clinic.accounts.actions import audit, authorise
from clinic.accounts.models import User
from clinic.accounts.roles import Permission
from clinic.errors import Conflict
from clinic.jobs.actions import enqueue
from clinic.jobs.models import Job
from clinic.records.holdings import authorise_owner
from clinic.records.models import Erasure, Holding
from clinic.review.models import ModelVersion
from ml.messages import InputError, gettext_noop

MAY_ERASE = (Permission.UPLOAD, Permission.REVIEW, Permission.ADMINISTER)
MAX_ID_LENGTH = 100


def visible_erasures(user: User) -> QuerySet[Erasure]:
    """An administrator sees them all, since he retrains the models that they name."""
    erasures = Erasure.objects.select_related("actor").defer("identifier").order_by("-pk")
    return erasures if Permission.ADMINISTER in user.permissions else erasures.filter(actor=user)


@transaction.atomic
def find_patient(*, actor: User, identifier: str, within: Holding | None = None) -> Erasure:
    """Have a worker search one upload, or all of the actor's. For an administrator, that is everybody's."""
    authorise(actor, *MAY_ERASE)
    if within and Permission.ADMINISTER not in actor.permissions:
        authorise_owner(actor, within)
    if not 0 < len(identifier := identifier.strip()) <= MAX_ID_LENGTH or "\0" in identifier:
        raise InputError(gettext_noop("Give a record id of at most 100 characters."))
    erasure = Erasure.objects.create(
        actor=actor, identifier=identifier, kind=within.kind if within else "", holder=within.pk if within else None
    )
    audit(actor, "find_patient", erasure)
    enqueue("find_patient", erasure.pk, owner=actor, erasure=erasure.pk)
    return erasure


@transaction.atomic
def erase_patient(*, actor: User, erasure: Erasure, chosen: Collection[int]) -> Job:
    """`chosen` are positions in the erasure's `findings`."""
    authorise(actor, *MAY_ERASE)
    if erasure.actor_id != actor.pk:
        raise PermissionDenied
    erasure = Erasure.objects.select_for_update().get(pk=erasure.pk)
    if erasure.status != Erasure.Status.FOUND:
        raise Conflict(gettext_noop("The search has not ended, or this erasure has already been confirmed."))
    if not chosen or not set(chosen) <= {place for place, found in enumerate(erasure.findings) if found["rows"]}:
        raise InputError(gettext_noop("Tick the rows that are this patient's."))
    erasure.findings = [found | {"chosen": place in chosen} for place, found in enumerate(erasure.findings)]
    if any(found["chosen"] and found["owner"] != actor.pk for found in erasure.findings):
        authorise(actor, Permission.ADMINISTER)
    erasure.status = Erasure.Status.ERASING
    erasure.save()
    audit(actor, "erase_patient", erasure)
    return enqueue("erase", erasure.pk, owner=actor, erasure=erasure.pk)


def record_deletion(actor: User, action: str, subject: Model, version_ids: Collection[int]) -> Erasure:
    """A step of deleting a whole upload, taken before its row goes. A worker then clears the model folders."""
    erasure = Erasure(actor=actor, kind=subject._meta.app_label, holder=subject.pk, whole=True)
    erasure.status = Erasure.Status.ERASING
    name_versions(erasure, version_ids)
    audit(actor, action, subject, erasure=erasure.pk, versions=sorted(version_ids))
    enqueue("erase", erasure.pk, owner=actor, erasure=erasure.pk)
    return erasure


def name_versions(erasure: Erasure, version_ids: Collection[int]) -> None:
    """The names are copied, since a corpus's versions go with it."""
    new = ModelVersion.objects.filter(pk__in=set(version_ids) - {version["id"] for version in erasure.versions})
    erasure.versions += [{"id": each.pk, "name": f"{each.track} {each}"} for each in new.order_by("pk")]
    erasure.save()
