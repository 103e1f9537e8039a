from collections.abc import Iterator

from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from clinic.cases.models import Corpus, NewWord, Report, Source
from clinic.files import data_path
from clinic.records.erasure.finding import Finding, RecordId
from clinic.records.erasure.keepers import Keeper, remove_after_commit, stop_jobs
from clinic.review.actions.erasure import erase_items
from clinic.review.actions.items import lock
from clinic.review.models import Decision, Label
from clinic.scoring.models import Study
from clinic.training.models import Comparison, Endpoint, checkpoints_folder
from ml.cases.corpus import read_descriptions
from ml.messages import InputError


class Corpora(Keeper):
    model = Corpus
    title = _("Case generation")

    def find(self, holders: QuerySet[Corpus], record_id: RecordId) -> Iterator[Finding]:
        for corpus_id, file in Source.objects.filter(corpus__in=holders).values_list("corpus", "file"):
            yield from record_id.in_file(corpus_id, file, {})

    def erase(self, holder: Corpus, finding: Finding) -> set[int]:
        """The fingerprints stay. They hold no text, and stop a model that learnt a description from repeating it."""
        _stop_reading(holder)
        lock(holder.track)
        source = holder.sources.get(file=finding.file)
        try:
            left = {str(description.row) for description in read_descriptions(data_path(source.file))}
        except InputError:
            left = set()
        gone = [source.items.pop(row) for row in source.items.keys() - left]
        source.save(update_fields=["items"])
        versions = erase_items(gone)
        _forget_words(holder)
        return versions


def remove_corpus(corpus: Corpus) -> None:
    """With its whole track, since its versions and their studies learnt from nothing else."""
    track, dictionary = corpus.track, corpus.dictionary
    versions, studies = track.versions.all(), Study.objects.filter(first_version__track=track)
    _stop_reading(corpus)
    stop_jobs(Q(arguments__track=track.pk))
    for name, rows in ("order", corpus.orders.all()), ("version", versions), ("study", studies):
        for pk in rows.values_list("pk", flat=True):
            stop_jobs(Q(**{f"arguments__{name}": pk}))
    lock(track)
    files = [data_path(file) for pair in corpus.sources.values_list("file", "dictionary_file") for file in pair if file]
    remove_after_commit(*files, *(v.path for v in versions), corpus.fingerprints_folder, checkpoints_folder(track))

    decisions = Decision.objects.filter(item__track=track)
    track.items.update(decision=None)
    track.releases.update(fallback=None)
    decisions.update(previous=None)
    # Each goes before whatever it protects.
    doomed: list[QuerySet] = [
        studies,
        Report.objects.filter(version__track=track),
        Comparison.objects.filter(candidate__track=track),
        Endpoint.objects.filter(track=track),
        track.runs.all(),
        track.releases.all(),
        decisions.exclude(undoes=None),
        decisions,
        track.items.all(),
        versions,
        corpus.orders.all(),
        corpus.sources.all(),
        corpus.row,
        dictionary.labels.all(),
    ]
    for rows in doomed:
        rows.delete()
    track.delete()
    dictionary.delete()


def _stop_reading(corpus: Corpus) -> None:
    stop_jobs(Q(key__in=[f"import_corpus:{corpus.pk}", f"find_words:{corpus.pk}"]))


def _forget_words(corpus: Corpus) -> None:
    """A proposed word quotes a description. The quotation goes with it, and so does a word that nobody accepted."""
    held = "\0".join(corpus.real_items().values_list("decision__answer__output__text", flat=True))
    for word in NewWord.objects.filter(label__vocabulary=corpus.dictionary).select_related("label"):
        if word.label.term not in held and word.label.status != Label.Status.ACTIVE:
            word.label.delete()
        elif word.before + word.label.term + word.after not in held:
            NewWord.objects.filter(pk=word.pk).update(before="", after="")
