from collections.abc import Iterator
from pathlib import Path

from django.core.files import File
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from clinic.accounts.actions import audit, authorise
from clinic.accounts.models import User
from clinic.accounts.roles import Permission
from clinic.cases.erasing import remove_corpus
from clinic.cases.models import Corpus, NewWord, Order
from clinic.errors import Conflict
from clinic.files import base_name, store_sheet
from clinic.jobs.actions import enqueue
from clinic.jobs.models import Job, latest_job
from clinic.records.erasure.actions import record_deletion
from clinic.records.holdings import authorise_owner, authorise_reader, note_view, read
from clinic.records.models import Erasure
from clinic.review.actions import decisions
from clinic.review.actions.items import lock
from clinic.review.actions.labels import save_label
from clinic.review.models import Item, Label, ModelVersion, Track, Vocabulary
from clinic.spreadsheets.writer import Table, write_tables
from clinic.training.actions import request_first_model
from ml.cases.fingerprints import Fingerprints
from ml.cases.guards import Guard
from ml.messages import InputError, gettext_noop


@transaction.atomic
def create_corpus(
    *, actor: User, name: str, file: File, dictionary: File | None, model_written: bool = False
) -> Corpus:
    authorise(actor, Permission.UPLOAD)
    vocabulary, created = Vocabulary.objects.get_or_create(name=name, defaults={"model_written": model_written})
    if not created:
        raise InputError(gettext_noop("A corpus or a vocabulary already has this name."))
    corpus = Corpus.objects.create(owner=actor, track=Track.objects.create(capability="cases", vocabulary=vocabulary))
    add_descriptions(actor=actor, corpus=corpus, file=file, dictionary=dictionary)
    return corpus


@transaction.atomic
def add_descriptions(*, actor: User, corpus: Corpus, file: File, dictionary: File | None) -> Job:
    authorise_owner(actor, corpus)
    lock(corpus.track)
    # One at a time, because each import writes the fingerprints of all the files.
    if (job := latest_job("import_corpus", corpus.pk)) and job.is_active:
        raise Conflict(gettext_noop("Another file is still being imported. Try again in a moment."))
    words = store_sheet(dictionary) if dictionary else ""
    source = corpus.sources.create(name=base_name(file), file=store_sheet(file), dictionary_file=words)
    audit(actor, "add_descriptions", source)
    return enqueue("import_corpus", corpus.pk, owner=actor, source=source.pk)


@transaction.atomic
def find_words(*, actor: User, corpus: Corpus) -> Job:
    authorise_owner(actor, corpus)
    audit(actor, "find_words", corpus)
    return enqueue("find_words", corpus.pk, owner=actor, corpus=corpus.pk)


@transaction.atomic
def decide_word(*, actor: User, label: Label, seen: str, status: str) -> None:
    """Accept or reject a word, or with `proposed` take that back. `seen` is the status that her page showed."""
    authorise(actor, Permission.REVIEW)
    lock(label.vocabulary.track)
    label.refresh_from_db()
    if label.status not in (seen, status):
        raise Conflict(decisions.STALE)
    save_label(actor=actor, vocabulary=label.vocabulary, label=label, term=label.term, status=status)


@transaction.atomic
def train_first_model(*, actor: User, corpus: Corpus) -> None:
    """The owner may ask for the first model. Later ones are an administrator's to train and promote."""
    authorise_owner(actor, corpus)
    request_first_model(corpus.track, slow_for=actor)


@transaction.atomic
def order_texts(*, actor: User, corpus: Corpus, topic: str, opening: str, count: int) -> Job:
    authorise_owner(actor, corpus)
    if not corpus.track.live():
        raise InputError(gettext_noop("No model has been trained yet."))
    order = Order.objects.create(corpus=corpus, topic=topic, opening=opening, count=count)
    audit(actor, "order_texts", order, count=count)
    return enqueue("write_cases", order.pk, owner=actor, order=order.pk)


def accept_text(*, actor: User, corpus: Corpus, item: Item, seen: int | None, text: str) -> None:
    """An edit passes the same guards as the model's own text."""
    authorise_owner(actor, corpus)
    verdict = guard_of(corpus).check(text)
    if verdict.leaks:
        raise InputError(verdict.leaks[0])
    output = {"text": text, "synthetic": True, "reasons": verdict.reasons}
    accepted = decisions.Verdict(item.pk, seen, item.suggestion_id, output=output)
    decisions.decide(actor=actor, track=corpus.track, verdicts=[accepted])


@transaction.atomic
def discard_text(*, actor: User, corpus: Corpus, item: Item) -> None:
    """Take back a text's acceptance or, if it has none, remove it from the list and from exports."""
    authorise_owner(actor, corpus)
    audit(actor, "discard_text", item)
    if item.decision:
        decisions.undo(actor=actor, track=corpus.track, batch=item.decision.batch)
    else:
        Item.objects.filter(pk=item.pk).update(suggestion=None)


@transaction.atomic
def request_report(*, actor: User, corpus: Corpus, version: ModelVersion) -> Job:
    authorise_owner(actor, corpus)
    return enqueue("report_cases", version.pk, owner=actor, version=version.pk)


@transaction.atomic
def delete_corpus(*, actor: User, corpus: Corpus) -> Erasure:
    """Erase its files, descriptions and dictionary, and the models, texts and studies made from them."""
    authorise_owner(actor, corpus)
    erasure = record_deletion(actor, "delete_corpus", corpus, list(corpus.track.versions.values_list("pk", flat=True)))
    remove_corpus(corpus)
    return erasure


def view_texts(*, actor: User, corpus: Corpus) -> QuerySet[Item]:
    read(actor, corpus)
    return corpus.synthetic_items()


def view_words(*, actor: User, corpus: Corpus) -> QuerySet[NewWord]:
    """The words that await a doctor. Each comes with a few masked characters of a real description."""
    authorise(actor, Permission.REVIEW)
    note_view(actor, corpus, words=True)
    waiting = NewWord.objects.filter(label__vocabulary=corpus.dictionary, label__status=Label.Status.PROPOSED)
    return waiting.select_related("label").order_by("pk")


def export_texts(*, actor: User, corpus: Corpus, out: Path) -> None:
    authorise_reader(actor, corpus)
    audit(actor, "export_texts", corpus)

    def rows() -> Iterator[list[str]]:
        for item in corpus.synthetic_items().reverse().iterator():
            assert item.suggestion and item.current_answer
            output, version = item.current_answer.output, item.suggestion.version
            status = _("Confirmed") if item.decision_id else _("Machine only")
            warnings = " ".join(map(_, output["reasons"]))
            yield [_("Synthetic: not a real patient"), item.text, output["text"], status, warnings, str(version)]

    header = [_("Label"), _("Topic"), _("Synthetic text"), _("Status"), _("Warnings"), _("Version")]
    write_tables(out, [Table(_("Synthetic text"), header, rows())])


def guard_of(corpus: Corpus) -> Guard:
    """Knows every uploaded description, including those held out, dropped, or added since the model was trained."""
    return Guard(Fingerprints.load(corpus.fingerprints_folder))
