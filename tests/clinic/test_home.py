"""What the home page tells each role."""

import re
from datetime import timedelta
from html import unescape

from django.core.files.base import ContentFile
from django.utils import timezone

from clinic.accounts.actions import audit
from clinic.home import waiting
from clinic.jobs.actions import retry
from clinic.jobs.models import Job
from clinic.records import holdings
from clinic.replies.actions import consultations, knowledge
from clinic.review.models import Label
from clinic.staging import actions as staging
from clinic.terms import actions as terms
from tests.clinic.steps import import_records, run_jobs
from tests.clinic.test_query_counts import queries


def tasks(client):
    """Each line's count, by its title."""
    rows = re.findall(r'<td class="number">([\d,+]*).*\s*<th scope="row"><a [^>]*>(.*?)</a>', client.get("/").text)
    return {unescape(title): count for count, title in rows}


def test_a_doctor_sees_danger_signs_first_then_queues_and_proposed_terms(doctor, researcher, visit, track, monkeypatch):
    client = visit(doctor)
    assert "Nothing is waiting" in client.get("/").text
    knowledge.prepare()
    import_records(researcher, "脑壳昏沉，心里毛焦，肚子不安逸")
    for text in ("突然胸痛，喘不上气", "咳嗽三天"):
        consultations.open_consultation(actor=doctor, text=text, reference="", cleared=False)
    run_jobs()
    assert list(tasks(client).items()) == [
        ("Consultations with a danger sign", "1"),
        ("症状", "3"),
        ("Reply drafting", "2"),
    ]

    monkeypatch.setattr(waiting, "MAX_COUNTED", 2)
    assert tasks(client)["症状"] == "2+"
    Label(vocabulary=track.vocabulary, term="心烦", status=Label.Status.PROPOSED).with_spellings().save()
    assert f'href="/vocabularies/{track.vocabulary_id}/?status=proposed"' in client.get("/").text


def test_an_administrator_sees_failures_backups_and_accounts_without_roles(
    admin, make_user, visit, vocabulary, monkeypatch
):
    client, stranger = visit(admin), make_user("stranger")
    terms.upload_sheet(actor=admin, vocabulary=vocabulary, file=ContentFile(b"a,b\n1,2\n", "a.csv"), holds="pairs")
    run_jobs()
    expected = {
        "No backup has been made.": "",
        "Jobs that failed in the past week": "1",
        "Accounts without a role": "1",
    }
    assert expected.items() <= tasks(client).items()
    assert client.get("/jobs/?failed").text.count('<span class="tag ') == 1
    assert "Give your user name, stranger" in visit(stranger).get("/").text

    audit(admin, "backup", admin)
    retry(actor=admin, job=Job.objects.get(status="failed"))
    assert not [title for title in tasks(client) if "backup" in title or "failed" in title]
    monkeypatch.setattr(waiting, "last_backup", lambda: timezone.now() - timedelta(days=8))
    assert "The last backup is more than a week old." in tasks(client)


def test_staging_leaves_the_home_and_models_pages_while_it_is_off(make_user, visit):
    user = make_user("everyone", "admin", "doctor")
    staging.prepare()
    staging.paste(actor=user, line={"text": "右肺上叶肿块3cm，腺癌，未见淋巴结肿大。"})
    run_jobs()
    assert "Lung cancer staging" in tasks(visit(user))
    for enabled in (False, True):
        staging.configure(actor=user, enabled=enabled, limits={})
        for page in ("/", "/models/", "/health/"):
            assert ("Lung cancer staging" in visit(user).get(page).text) is enabled


def test_more_vocabularies_and_files_add_no_queries(make_user, visit, track):
    user = make_user("everyone", "admin", "doctor", "expert")
    client = visit(user)
    before = queries(client, "/")
    for number in range(3):
        import_records(user, f"脑壳昏沉{number}")
        terms.create_vocabulary(actor=user, name=f"词表{number}", kind="other")
    assert queries(client, "/") == before


def test_a_colleague_can_watch_the_export_that_the_owner_started_and_no_other_job(researcher, make_user, visit, track):
    upload, reader = import_records(researcher, "头疼"), make_user("reader", "researcher")
    holdings.share(actor=researcher, holding=upload, users=[reader])
    for user in (researcher, reader):
        page = visit(user).post(f"/uploads/{upload.pk}/export/workbook/", follow=True).text
    job = Job.objects.get(kind="export", owner=researcher)
    key = re.search(r'"key": "(\w+)"', page)[1]

    assert visit(reader).get(f"/jobs/{job.pk}/", {"key": key}).status_code == 200
    assert visit(reader).get(f"/jobs/{job.pk}/").status_code == 404
    assert visit(reader).get(f"/jobs/{job.pk - 1}/", {"key": key}).status_code == 404
    assert visit(make_user("other", "researcher")).get(f"/jobs/{job.pk}/", {"key": key}).status_code == 404
