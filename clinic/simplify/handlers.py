"""Drafting one source. Each has a job of its own, so that a pasted passage does not wait behind a sheet."""

from itertools import accumulate

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from clinic.files import data_path
from clinic.jobs.kinds import job_kind
from clinic.jobs.work import Work
from clinic.review.actions.items import locked
from clinic.review.handlers import Suggester
from clinic.review.models import Item, Track
from clinic.simplify.actions.passages import new_item
from clinic.simplify.models import Passage, Source, current_glossary, the_track
from ml.messages import InputError, gettext_noop
from ml.tables import read_columns

MAX_ROWS = 5000
CHUNK_PASSAGES, CHUNK_CHARACTERS = 100, 8000
COLUMNS = {
    "text": ("原文", "文本", "内容", "正文", "text", "passage", "original", "source"),
    "reference": ("编号", "id"),
}
LONG_ROW = gettext_noop("Row %(row)s has more than 100,000 characters or 950 sentences. Split it up.")


@job_kind("simplify", title=_("Write plain language"), queue="predict")
def simplify(work: Work) -> None:
    if not (source := Source.objects.filter(pk=work.arguments["source"]).first()):
        return
    track = the_track()
    if source.file:
        _read_sheet(work, track, source)
    suggester = Suggester(track)
    waiting, total = suggester.outdated().filter(simplify_passage__source=source.pk), source.passages.count()
    while items := _next_chunk(waiting):
        answers = suggester.answer(items)
        with work.commit(cursor=work.job.cursor + len(items)):
            # What was deleted meanwhile must not come back as a draft.
            present = set(locked(waiting.filter(pk__in=[item.pk for item in items])))
            suggester.save(list(present), [answer for answer in answers if answer.item in present])
        work.report(min(1, work.job.cursor / total))
        work.give_way()


def _next_chunk(waiting: QuerySet[Item]) -> list[Item]:
    """Short passages are written many at once, which is much faster. A waiting doctor is held up about as long."""
    items = list(waiting[:CHUNK_PASSAGES])
    lengths = accumulate(len(item.text) for item in items)
    return items[: 1 + sum(length < CHUNK_CHARACTERS for length in lengths)]


def _read_sheet(work: Work, track: Track, source: Source) -> None:
    path = data_path(source.file)
    rows = [row for row in read_columns(path, COLUMNS, required=["text"]) if row.values["text"]]
    if not 0 < len(rows) <= MAX_ROWS:
        raise InputError(gettext_noop("The sheet must have between 1 and 5,000 passages."))
    glossary, passages = current_glossary(), []
    for row in rows:
        text, reference = row.values["text"], row.values["reference"]
        try:
            item = new_item(track, source, text, source.level, glossary)
        except InputError:
            raise InputError(LONG_ROW, row=row.number) from None
        passages.append(Passage(source=source, row=row.number, reference=reference, original=text, item=item))
    with work.commit():
        if Source.objects.filter(pk=source.pk).update(file=""):
            Item.objects.bulk_create([passage.item for passage in passages], batch_size=500)
            Passage.objects.bulk_create(passages, batch_size=500)
    path.unlink(missing_ok=True)
