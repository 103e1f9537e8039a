from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.core.files import File
from django.db import transaction

from clinic.accounts.actions import audit, authorise, system_user
from clinic.accounts.models import User
from clinic.accounts.roles import Permission
from clinic.bulk import Among
from clinic.errors import Conflict
from clinic.files import base_name, store_sheet
from clinic.jobs.actions import enqueue
from clinic.jobs.models import Job
from clinic.records.counting import recount
from clinic.review.actions import decisions, labels
from clinic.review.models import Item, Label, Track, Vocabulary
from clinic.terms.models import SheetImport
from clinic.terms.plans import TermsPlan
from clinic.training.actions import request_first_model
from ml.messages import InputError, gettext_noop
from ml.terms.sheets import read_vocabulary

STARTERS = {
    Vocabulary.Kind.SYMPTOMS: "症状（入门）",
    Vocabulary.Kind.PATTERNS: "证候（入门）",
    Vocabulary.Kind.TREATMENTS: "治法（入门）",
}


@transaction.atomic
def create_vocabulary(*, actor: User, name: str, kind: str, model_written: bool = False) -> Vocabulary:
    authorise(actor, Permission.VOCABULARIES)
    vocabulary, created = Vocabulary.objects.get_or_create(
        name=name, defaults={"kind": kind, "model_written": model_written}
    )
    if not created:
        raise InputError(gettext_noop("There is already a vocabulary with this name."))
    Track.objects.create(capability="terms", vocabulary=vocabulary)
    audit(actor, "create_vocabulary", vocabulary)
    return vocabulary


@transaction.atomic
def create_from_sheet(*, actor: User, name: str, kind: str, file: File | None) -> tuple[Vocabulary, SheetImport | None]:
    """If the file is refused, no empty vocabulary stays behind."""
    vocabulary = create_vocabulary(actor=actor, name=name, kind=kind)
    if not file:
        return vocabulary, None
    return vocabulary, upload_sheet(actor=actor, vocabulary=vocabulary, file=file, holds=SheetImport.Holds.TERMS)


@transaction.atomic
def load_starter_vocabularies() -> None:
    for kind, name in STARTERS.items():
        vocabulary = Vocabulary.objects.filter(name=name).first()
        if not vocabulary:
            vocabulary = create_vocabulary(actor=system_user(), name=name, kind=kind, model_written=True)
            plan = TermsPlan(vocabulary, read_vocabulary(settings.PACKAGE_DIR / "starter" / f"{kind}.tsv"))
            plan.prepare()
            plan.apply()
        request_first_model(vocabulary.track)


@transaction.atomic
def save_term(*, actor: User, vocabulary: Vocabulary, **fields: Any) -> Label:
    label = labels.save_label(actor=actor, vocabulary=vocabulary, **fields)
    request_first_model(vocabulary.track)
    return label


def upload_sheet(*, actor: User, vocabulary: Vocabulary, file: File, holds: str) -> SheetImport:
    """Keep the sheet, and have a worker work out what it would change."""
    authorise(actor, Permission.VOCABULARIES)
    stored = store_sheet(file)
    with transaction.atomic():
        sheet = SheetImport.objects.create(
            vocabulary=vocabulary, owner=actor, name=base_name(file), file=stored, holds=holds
        )
        audit(actor, "upload_sheet", sheet)
        enqueue("preview_sheet", sheet.pk, owner=actor, sheet=sheet.pk)
    return sheet


@transaction.atomic
def apply_sheet(*, actor: User, sheet: SheetImport, retire_absent: bool = False) -> Job:
    authorise(actor, Permission.VOCABULARIES)
    if sheet.owner_id != actor.pk:
        raise PermissionDenied
    if sheet.applied:
        raise Conflict(gettext_noop("This sheet has already been imported."))
    audit(actor, "apply_sheet", sheet, retire_absent=retire_absent)
    return enqueue("apply_sheet", sheet.pk, owner=actor, sheet=sheet.pk, retire_absent=retire_absent)


@transaction.atomic
def withdraw_pairs(*, actor: User, sheet: SheetImport) -> None:
    """Undo an import of pairs, except where a doctor has decided since."""
    if not sheet.batch:
        raise Conflict(gettext_noop("There are no imported pairs to undo."))
    item_ids = decisions.undo(actor=actor, track=sheet.vocabulary.track, batch=sheet.batch)
    recount(Item.objects.filter(Among("pk", item_ids)))
    SheetImport.objects.filter(pk=sheet.pk).update(batch=None)
