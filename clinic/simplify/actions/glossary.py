from django.core.files import File
from django.db import transaction

from clinic.accounts.actions import audit, authorise
from clinic.accounts.models import User
from clinic.accounts.roles import Permission
from clinic.bulk import Among
from clinic.files import data_path, store_sheet
from clinic.review.models import Track
from clinic.simplify.models import MAX_PLAIN_LENGTH, MAX_TERM_LENGTH, GlossaryEntry, the_track
from clinic.training.actions import request_first_model
from ml.messages import InputError, gettext_noop
from ml.simplify.glossary import STARTER, read_entries
from ml.simplify.sentences import is_chinese

MAX_SHEET_BYTES = 5 * 2**20
MAX_SHEET_ENTRIES = 20_000
BAD_ROW = gettext_noop("Row %(row)s needs a term of up to 100 characters and an explanation of up to 300.")
TOO_MANY = gettext_noop("A glossary sheet may have 20,000 rows and 5 MB at most.")


@transaction.atomic
def prepare() -> None:
    """The starter is loaded once, so that deleted entries stay deleted."""
    track, created = Track.objects.get_or_create(capability="simplify")
    if created:
        entries = read_entries(STARTER).values()
        GlossaryEntry.objects.bulk_create(GlossaryEntry(**entry._asdict(), model_written=True) for entry in entries)
    request_first_model(track)


@transaction.atomic
def save_entry(*, actor: User, entry: GlossaryEntry, term: str, plain: str, replaces: bool) -> None:
    authorise(actor, Permission.VOCABULARIES)
    if GlossaryEntry.objects.filter(term=term, plain=plain).exclude(pk=entry.pk).exists():
        raise InputError(gettext_noop("The glossary already has this entry."))
    entry.term, entry.plain, entry.replaces, entry.model_written = term, plain, replaces, False
    entry.save()
    audit(actor, "save_glossary_entry", entry)


@transaction.atomic
def delete_entry(*, actor: User, entry: GlossaryEntry) -> None:
    authorise(actor, Permission.VOCABULARIES)
    audit(actor, "delete_glossary_entry", entry)
    entry.delete()


def import_entries(*, actor: User, file: File) -> int:
    """For each term and language in the sheet, its rows take the place of the entries so far. Returns their number."""
    authorise(actor, Permission.VOCABULARIES)
    if file.size > MAX_SHEET_BYTES:
        raise InputError(TOO_MANY)
    path = data_path(store_sheet(file))
    try:
        rows = read_entries(path)
    finally:
        path.unlink()
    if len(rows) > MAX_SHEET_ENTRIES:
        raise InputError(TOO_MANY)
    for number, (term, plain, _) in rows.items():
        if not (0 < len(term) <= MAX_TERM_LENGTH and 0 < len(plain) <= MAX_PLAIN_LENGTH):
            raise InputError(BAD_ROW, row=number)
    entries = {(entry.term, entry.plain): entry for entry in rows.values()}
    covered = {(term.lower(), is_chinese(plain)) for term, plain in entries}
    with transaction.atomic():
        held = GlossaryEntry.objects.values_list("pk", "term", "plain")
        replaced = [pk for pk, term, plain in held if (term.lower(), is_chinese(plain)) in covered]
        GlossaryEntry.objects.filter(Among("pk", replaced)).delete()
        GlossaryEntry.objects.bulk_create(GlossaryEntry(**entry._asdict()) for entry in entries.values())
        audit(actor, "import_glossary", the_track(), entries=len(entries))
    return len(entries)
