import uuid
from collections.abc import Sequence

from django.core.files import File
from django.db import transaction

from clinic.accounts.actions import audit, authorise
from clinic.accounts.models import User
from clinic.accounts.roles import Permission
from clinic.errors import Conflict
from clinic.files import base_name, data_path, store_sheet
from clinic.jobs.actions import enqueue
from clinic.records.erasure.actions import record_deletion
from clinic.records.erasure.keepers import remove_after_commit
from clinic.records.holdings import authorise_owner
from clinic.records.models import Erasure
from clinic.review.actions import claims, decisions
from clinic.review.actions.erasure import erase_items
from clinic.review.actions.items import is_held_out, locked
from clinic.review.models import Decision, Item, Track
from clinic.simplify import drafts
from clinic.simplify.erasing import erase_passages
from clinic.simplify.models import Passage, Source, TypedText, current_glossary, the_track
from ml.identifiers import mask
from ml.messages import InputError, gettext_noop
from ml.simplify.glossary import Glossary
from ml.simplify.predictor import assemble
from ml.simplify.sentences import split

MAX_CHARACTERS = 100_000
# Each sentence is a field of the review form, and Django takes 1,000 fields.
MAX_SENTENCES = 950
NAME_LENGTH = 60

TOO_LONG = gettext_noop("A passage may have 100,000 characters and 950 sentences at most. Split it up.")
UNCHECKED = gettext_noop("Some sentences may change a fact. Correct them, or tick the box to say that you checked.")


class Unacknowledged(InputError):
    """The text has red warnings, and the doctor has not said that she checked them."""


@transaction.atomic
def paste(*, actor: User, text: str, level: str, cleared: bool) -> Passage:
    authorise(actor, Permission.REVIEW, Permission.UPLOAD)
    name = " ".join(mask(text).split())[:NAME_LENGTH]
    source = Source.objects.create(owner=actor, name=name, is_sheet=False, level=level, cleared=cleared)
    item = new_item(the_track(), source, text, level, current_glossary())
    item.save()
    if Permission.REVIEW in actor.permissions:
        claims.claim(actor=actor, item=item)
    audit(actor, "paste_passage", source, cleared=cleared)
    _request_drafts(source)
    return Passage.objects.create(source=source, original=text, item=item)


def upload(*, actor: User, file: File, level: str, cleared: bool) -> Source:
    authorise(actor, Permission.REVIEW, Permission.UPLOAD)
    stored = store_sheet(file)
    with transaction.atomic():
        source = Source.objects.create(
            owner=actor, name=base_name(file), is_sheet=True, file=stored, level=level, cleared=cleared
        )
        audit(actor, "upload_passages", source, cleared=cleared)
        _request_drafts(source)
    return source


def new_item(track: Track, source: Source, text: str, level: str, glossary: Glossary) -> Item:
    """Unsaved. Each passage has an item of its own, since each is approved for one patient."""
    if len(text) > MAX_CHARACTERS or len(sentences := split(masked := mask(text))) > MAX_SENTENCES:
        raise InputError(TOO_LONG)
    return Item(
        track=track,
        key=uuid.uuid4().hex,
        text=masked,
        extra={"level": level, "glossary": glossary.entries_for([sentence.text for sentence in sentences])},
        held_out=is_held_out(masked),
        spot_check=False,
        cleared=source.cleared,
        occurrences=1,
    )


@transaction.atomic
def write_again(*, actor: User, passage: Passage, level: str) -> None:
    """A new draft, by today's model and glossary."""
    authorise_owner(actor, passage.source)
    old = Item.objects.filter(pk=passage.item_id)
    if not locked(old).filter(decision=None, occurrences__gt=0):
        raise Conflict(gettext_noop("An approved text cannot be written again. Undo the approval first."))
    claim = old.values("claimed_by_id", "claimed_until").get()
    old_id = passage.item_id
    passage.item = new_item(passage.item.track, passage.source, passage.original, level, current_glossary())
    vars(passage.item).update(claim)
    passage.item.save()
    passage.save()
    # The passage is the only way to its item, so no later erasure would find the old one.
    if versions := erase_items([old_id]):
        record_deletion(actor, "erase_draft", passage, versions)
    audit(actor, "write_again", passage, level=level)
    _request_drafts(passage.source)


@transaction.atomic
def approve(
    *, actor: User, passage: Passage, texts: Sequence[str], seen: int | None, shown: int | None, acknowledged: bool
) -> None:
    """`texts` has the wording for each sentence of the original."""
    authorise(actor, Permission.REVIEW)
    item, masked = passage.item, [mask(text) for text in texts]
    if not locked(Item.objects.filter(pk=item.pk, occurrences__gt=0)) or (shown and not item.answers.filter(pk=shown)):
        raise Conflict(gettext_noop("The draft was written again while the page was open. Reload the page."))
    output = assemble(drafts.checked(item, masked))
    if not any(texts):
        raise InputError(gettext_noop("The text is empty."))
    if drafts.changed_facts(output["sentences"]) and not acknowledged:
        raise Unacknowledged(UNCHECKED)
    verdict = decisions.Verdict(item.pk, seen, shown, output=output)
    batch = decisions.decide(actor=actor, track=item.track, verdicts=[verdict])
    if masked != list(texts):
        answer = Decision.objects.get(batch=batch).answer
        TypedText.objects.update_or_create(passage=passage, answer=answer, defaults={"sentences": texts})


@transaction.atomic
def delete_source(*, actor: User, source: Source) -> Erasure:
    """Erase the texts with their drafts and corrections. Who decided, and when, stays on record."""
    authorise_owner(actor, source)
    erasure = record_deletion(actor, "delete_passages", source, erase_passages(source.passages.all()))
    if source.file:
        remove_after_commit(data_path(source.file))
    source.delete()
    return erasure


def _request_drafts(source: Source) -> None:
    enqueue("simplify", source.pk, owner=source.owner, again=True, source=source.pk)
