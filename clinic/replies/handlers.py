from itertools import batched

from django.utils.translation import gettext_lazy as _

from clinic.files import data_path
from clinic.jobs.kinds import job_kind, warm_up
from clinic.jobs.work import Work
from clinic.records.erasure.keepers import remove_after_commit
from clinic.replies.actions.consultations import Prepared, add_imported
from clinic.replies.actions.knowledge import add_triples
from clinic.replies.importing import read_consultations
from clinic.replies.models import GraphSource, GraphTriple, the_track
from clinic.review.actions.items import locked, request_suggestions
from clinic.review.handlers import Suggester
from clinic.review.predictors import load_live
from ml.contract import Json
from ml.messages import InputError, gettext_noop
from ml.replies.knowledge import read_triples

CONSULTATIONS_PER_COMMIT = 25
TRIPLES_PER_COMMIT = 10_000


@job_kind("draft_reply", title=_("Draft replies"), queue="predict")
def draft_reply(work: Work) -> None:
    suggester = Suggester(the_track())
    waiting = suggester.outdated().filter(pk=work.arguments["item"])
    if items := list(waiting):
        answers = suggester.answer(items)
        with work.commit():
            # What was erased meanwhile must not come back as a draft.
            if locked(waiting):
                suggester.save(items, answers)


warm_up("predict", lambda: load_live("replies"))


def _remove_file(arguments: Json) -> None:
    """It holds unmasked text, and no upload leads an erasure to it."""
    remove_after_commit(data_path(arguments["file"]))


@job_kind("import_consultations", title=_("Import consultations"), queue="cpu", clean_up=_remove_file)
def import_consultations(work: Work) -> None:
    path, owner = data_path(work.arguments["file"]), work.job.owner
    if not path.exists():
        if work.job.cursor:
            return
        raise InputError(gettext_noop("The file was refused and is no longer here. Correct it and import it again."))
    try:
        found = read_consultations(path)
    except InputError:
        path.unlink()  # It holds unmasked text, and reading it again would not help.
        raise
    for chunk in batched(found[work.job.cursor :], CONSULTATIONS_PER_COMMIT, strict=False):
        prepared = [(reference, Prepared.of(turns)) for reference, turns in chunk]
        with work.commit(cursor=work.job.cursor + len(chunk)):
            for reference, consultation in prepared:
                add_imported(owner, reference, work.arguments["cleared"], consultation)
            request_suggestions(the_track(), owner)
        work.report(work.job.cursor / len(found))
    path.unlink()


@job_kind("import_triples", title=_("Import triples"), queue="cpu")
def import_triples(work: Work) -> None:
    wanted = GraphSource.objects.filter(pk=work.arguments["source"], removed=False).exclude(file="")
    if not (source := wanted.first()):
        return
    triples = sorted(read_triples(data_path(source.file)))
    for chunk in batched(triples[work.job.cursor :], TRIPLES_PER_COMMIT, strict=False):
        with work.commit(cursor=work.job.cursor + len(chunk)):
            if not wanted.select_for_update():
                return
            add_triples(source, chunk)
        work.report(work.job.cursor / len(triples))
    with work.commit():
        wanted.update(file="")
    data_path(source.file).unlink()


@job_kind("remove_triples", title=_("Remove triples"), queue="cpu")
def remove_triples(work: Work) -> None:
    source = GraphSource.objects.get(pk=work.arguments["source"])
    remaining = source.triples.filter(disabled=False).values("pk")
    while remaining.exists():
        with work.commit(cursor=work.job.cursor + TRIPLES_PER_COMMIT):
            GraphTriple.objects.filter(pk__in=remaining[:TRIPLES_PER_COMMIT]).delete()
        work.report(min(1, work.job.cursor / max(source.added, 1)))
    if source.file:
        data_path(source.file).unlink(missing_ok=True)
