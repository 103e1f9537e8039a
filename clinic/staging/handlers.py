from collections.abc import Sequence

from django.utils import translation
from django.utils.translation import gettext_lazy as _

from clinic.bulk import insert_rows
from clinic.files import written_whole
from clinic.jobs.kinds import job_kind, warm_up
from clinic.jobs.work import Work
from clinic.records.previews import save_preview
from clinic.review.actions.items import ensure_items, request_suggestions
from clinic.review.handlers import Suggester
from clinic.review.predictors import load_live
from clinic.staging.exporting import write_workbook
from clinic.staging.holdings import discard_entries, items_of, recount
from clinic.staging.layouts import Layout
from clinic.staging.lines import key_of
from clinic.staging.models import Entry, Source, enabled_track
from ml import tables
from ml.contract import Json
from ml.messages import InputError, gettext_noop

CHUNK_ROWS = 200


def _source(work: Work) -> Source:
    enabled_track()
    if source := Source.objects.filter(pk=work.arguments["source"]).first():
        return source
    raise InputError(gettext_noop("The upload has been deleted."))


warm_up("predict", lambda: load_live("staging"))


@job_kind("staging_paste", title=_("Stage a pasted record"), queue="predict")
def stage_pasted(work: Work) -> None:
    suggester = Suggester(enabled_track())
    items = list(suggester.outdated() & items_of(_source(work)))
    answers = suggester.answer(items)
    with work.commit():
        suggester.save(items, answers)


@job_kind("staging_inspect", title=_("Read a file"), queue="cpu")
def inspect(work: Work) -> None:
    save_preview(work, _source(work))


def _discard(arguments: Json) -> None:
    discard_entries(arguments["source"])


@job_kind("staging_import", title=_("Import records"), queue="cpu", clean_up=_discard)
def import_records(work: Work) -> None:
    source = _source(work)
    if source.ready:
        return
    layout = Layout(**source.layout or {})
    rows = tables.read_sheet(source.path, layout.sheet).rows
    for start in range(max(work.job.cursor, layout.header_row), len(rows), CHUNK_ROWS):
        _import_chunk(work, source, layout, rows, start)
        work.report(work.job.cursor / len(rows))
    if not source.entries.exclude(item=None).exists():
        raise InputError(gettext_noop("The chosen columns hold no text. Check the sheet and its header row."))
    with work.commit():
        Source.objects.filter(pk=source.pk).update(ready=True, record_count=source.entries.count(), preview=None)
        recount(items_of(source))
        request_suggestions(enabled_track(), source.owner)


def _import_chunk(work: Work, source: Source, layout: Layout, rows: Sequence[Sequence[str]], start: int) -> None:
    end = min(start + CHUNK_ROWS, len(rows))
    header = rows[layout.header_row - 1] if layout.header_row else None
    entries, lines = [], {}
    for number, row in enumerate(rows[start:end], start + 1):
        # Printed reports repeat their header on every page.
        if row == header or not "".join(row).strip():
            continue
        identifier, line = layout.read(row)
        if key := key_of(line) if "text" in line else "":
            lines[key] = line
        entries.append((number, identifier, key))
    with work.commit(cursor=end):
        ids = ensure_items(enabled_track(), lines)
        new = ((source.pk, number, identifier, ids.get(key)) for number, identifier, key in entries)
        insert_rows(Entry, ["source_id", "row", "identifier", "item_id"], new)


@job_kind("staging_export", title=_("Export results"), queue="cpu")
def export(work: Work) -> None:
    source = _source(work)
    with translation.override(work.arguments["language"]), written_whole(source.export_path) as out:
        write_workbook(source, out, work.report)
        work.report(1)
