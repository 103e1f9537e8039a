"""Things that many tests do on the way to what they test."""

from django.core.files.base import ContentFile
from python_calamine import CalamineWorkbook

from clinic.jobs.models import Job
from clinic.jobs.work import run_here
from clinic.records import actions as record_actions
from clinic.records.exporting import export_path
from clinic.records.layouts import guess_layout
from clinic.review.actions.decisions import Verdict, decide
from clinic.terms import actions as term_actions


def run_jobs():
    run_here(Job.objects.all())


def csv_file(text, name="records.csv"):
    return ContentFile(text.encode(), name=name)


def import_sheet(user, vocabulary, text, holds="terms", **options):
    sheet = term_actions.upload_sheet(actor=user, vocabulary=vocabulary, file=csv_file(text), holds=holds)
    term_actions.apply_sheet(actor=user, sheet=sheet, **options)
    run_jobs()
    sheet.refresh_from_db()
    return sheet


def start_import(user, file, cleared=True):
    upload = record_actions.upload_file(actor=user, file=file, cleared=cleared)
    run_jobs()
    upload.refresh_from_db()
    return upload, record_actions.start_import(actor=user, upload=upload, layout=guess_layout(dict(upload.preview)))


def import_records(user, *cells, cleared=True):
    """An upload with one record for each cell of symptoms."""
    rows = [f"{number:04},{cell}" for number, cell in enumerate(cells, 1)]
    upload, _job = start_import(user, csv_file("\n".join(["病历号,症状", *rows])), cleared)
    run_jobs()
    upload.refresh_from_db()
    return upload


def verdict(track, text, *terms, **options):
    item = track.items.get(text=text)
    labels = [track.vocabulary.labels.get(term=term) for term in terms]
    return Verdict(item.pk, item.decision_id, item.suggestion_id, labels, **options)


def answer(doctor, track, text, *terms, **options):
    return decide(actor=doctor, track=track, verdicts=[verdict(track, text, *terms, **options)])


def current_terms(track, text):
    return [label.term for label in track.items.get(text=text).current_answer.labels]


def exported(upload):
    """The exported workbook, as rows by sheet name."""
    record_actions.request_export(actor=upload.owner, upload=upload, table="workbook", language="en")
    run_jobs()
    workbook = CalamineWorkbook.from_path(export_path(upload, "workbook"))
    return {
        name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
        for name in workbook.sheet_names
    }
