from datetime import timedelta

from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from clinic.api import staging_sheets
from clinic.api.actions import forget
from clinic.api.converting import convert_texts
from clinic.api.models import Conversion
from clinic.jobs.kinds import job_kind, periodic
from clinic.jobs.work import Work
from clinic.records.actions import start_import
from clinic.records.models import Upload
from clinic.records.naming import named_layout
from clinic.records.previews import read_preview
from clinic.staging import actions as staging
from clinic.staging.models import Source
from ml.messages import InputError, gettext_noop

KEEP_CONVERSIONS = timedelta(hours=1)


@job_kind("choose_columns", title=_("Choose the columns"), queue="cpu")
def choose_columns(work: Work) -> None:
    upload = Upload.objects.filter(pk=work.arguments["upload"]).first()
    if upload and not work.job.cursor:
        layout = named_layout(dict(upload.preview or read_preview(upload.path)), **work.arguments["named"])
        with work.commit(cursor=1):
            start_import(actor=work.job.owner, upload=upload, layout=layout)


@job_kind("staging_choose_columns", title=_("Choose the columns"), queue="cpu")
def choose_staging_columns(work: Work) -> None:
    source = Source.objects.filter(pk=work.arguments["source"]).first()
    if source and not work.job.cursor:
        sheets = dict(source.preview or read_preview(source.path))
        layout = staging_sheets.named_layout(sheets, **work.arguments["named"])
        with work.commit(cursor=1):
            staging.start_import(actor=work.job.owner, source=source, layout=layout)


@job_kind("convert", title=_("Convert a batch of terms"), queue="predict")
def convert(work: Work) -> None:
    batch = Conversion.objects.filter(pk=work.arguments["conversion"])
    if not (conversion := batch.select_related("track__vocabulary").first()):
        raise InputError(gettext_noop("The batch has expired. Send it again."))
    results = convert_texts(conversion.track, conversion.texts, conversion.splitting, work.report)
    with work.commit():
        batch.update(results=results, texts=[])


@periodic
def forget_old_conversions() -> None:
    for pk in Conversion.objects.filter(created__lt=timezone.now() - KEEP_CONVERSIONS).values_list("pk", flat=True):
        forget(pk)
