from django.utils import translation
from django.utils.translation import gettext_lazy as _

from clinic.files import written_whole
from clinic.jobs.kinds import job_kind
from clinic.jobs.work import Work
from clinic.records.erasing import discard_records
from clinic.records.erasure import handlers  # noqa: F401  Its jobs are registered on import.
from clinic.records.exporting import Exporter, export_path
from clinic.records.importing import Importer
from clinic.records.models import Upload
from clinic.records.previews import save_preview
from ml.contract import Json
from ml.messages import InputError, gettext_noop


def _upload(work: Work) -> Upload:
    if upload := Upload.objects.filter(pk=work.arguments["upload"]).first():
        return upload
    raise InputError(gettext_noop("The upload has been deleted."))


@job_kind("inspect", title=_("Read a file"), queue="cpu")
def inspect(work: Work) -> None:
    save_preview(work, _upload(work))


def _discard(arguments: Json) -> None:
    discard_records(arguments["upload"])


@job_kind("import", title=_("Import records"), queue="cpu", clean_up=_discard)
def import_records(work: Work) -> None:
    upload = _upload(work)
    if not upload.ready:
        Importer(work, upload).run()


@job_kind("export", title=_("Export results"), queue="cpu")
def export(work: Work) -> None:
    upload, table = _upload(work), work.arguments["table"]
    with translation.override(work.arguments["language"]), written_whole(export_path(upload, table)) as out:
        Exporter(upload, work.report).write(table, out)
        work.report(1)
