"""Who opens an upload of each capability, and the audit of what they saw."""

import pytest
from django.core.exceptions import PermissionDenied

from clinic.accounts.models import AuditEntry
from clinic.cases import actions as cases
from clinic.records import holdings
from clinic.scoring import access
from clinic.simplify.actions import glossary, passages
from ml.messages import InputError
from tests.clinic import staging_steps
from tests.clinic.steps import csv_file, import_records, run_jobs


def terms_upload(owner, request):
    request.getfixturevalue("track")
    upload = import_records(owner, "发热")
    return upload, f"/uploads/{upload.pk}/records/", f"/uploads/{upload.pk}/export/workbook/"


def staging_sheet(owner, request):
    staging_steps.staging_track()
    source = staging_steps.import_sheet(owner, f"病历号,病历\n1,{staging_steps.EARLY}")
    return source, f"/staging/{source.pk}/rows/2/", f"/staging/{source.pk}/export/"


def simplify_sheet(owner, request):
    glossary.prepare()
    source = passages.upload(actor=owner, file=csv_file("编号,原文\n1,纳差。"), level="plain", cleared=False)
    run_jobs()
    return source, f"/simplify/passages/{source.passages.get().pk}/", f"/simplify/sources/{source.pk}/export/"


def corpus(owner, request):
    rows = [f"患者咳嗽咳痰已有{days}天，夜间加重，没有发热。" for days in range(30)]
    made = cases.create_corpus(actor=owner, name="咳嗽", file=csv_file("\n".join(["描述", *rows])), dictionary=None)
    run_jobs()
    return made, f"/cases/{made.pk}/texts/", f"/cases/{made.pk}/export/"


@pytest.mark.parametrize("make", [terms_upload, staging_sheet, simplify_sheet, corpus])
def test_an_upload_opens_only_while_it_is_shared(make, request, researcher, admin, expert, visit):
    holding, texts, export = make(researcher, request)
    owner, other, sharing = visit(researcher), visit(admin), f"/uploads/share/{holding.kind}/{holding.pk}/"

    def statuses():
        return {other.get(url).status_code for url in (holding.get_absolute_url(), texts)}

    assert statuses() == {404} and other.post(export).status_code == 404
    assert sharing in owner.get(holding.get_absolute_url()).text
    assert owner.post(sharing, {"users": [expert.pk]}).status_code == 422
    assert owner.post(sharing, {"users": [admin.pk]}).status_code == 302

    assert statuses() == {200}
    assert "Shared by researcher" in other.get(holding.get_absolute_url()).text
    download = other.post(export)
    run_jobs()
    assert (download if download.streaming else other.get(export)).getvalue().startswith(b"PK")
    logged = set(AuditEntry.objects.filter(actor=admin).values_list("action", flat=True))
    assert "view" in logged and logged & {"download", "export_texts", "export_passages"}

    assert other.post(sharing, {"users": [researcher.pk]}).status_code == 404
    with pytest.raises(PermissionDenied):
        holdings.share(actor=admin, holding=holding, users=[])
    with pytest.raises(InputError, match="active colleagues"):
        holdings.share(actor=researcher, holding=holding, users=[expert])
    owner.post(sharing, {})
    assert statuses() == {404}


def test_a_sharee_changes_nothing(track, researcher, admin, visit):
    upload = import_records(researcher, "发热")
    holdings.share(actor=researcher, holding=upload, users=[admin])
    for step in ("cleared", "delete"):
        assert visit(admin).post(f"/uploads/{upload.pk}/{step}/").status_code == 403


def test_a_search_is_audited_once_without_its_words(track, researcher, visit):
    upload = import_records(researcher, "发热")
    visit(researcher).get(f"/uploads/{upload.pk}/records/?q=0001")
    entry = AuditEntry.objects.get(action="view")
    assert (entry.actor, entry.subject, entry.detail) == (researcher, f"records.upload:{upload.pk}", {"searched": True})


def test_a_study_draws_from_a_corpus_only_for_its_readers(request, researcher, admin):
    made, *_ = corpus(researcher, request)
    assert access.usable_examples(researcher, made.track) and not access.usable_examples(admin, made.track)
    holdings.share(actor=researcher, holding=made, users=[admin])
    assert access.usable_examples(admin, made.track)
