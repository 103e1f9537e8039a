"""Markers are planted in a patient's cells, and after erasure nothing anywhere may hold them."""

import io
from itertools import count

import openpyxl
import pytest
from django.core.exceptions import PermissionDenied
from django.core.files.base import ContentFile
from django.db import transaction

from clinic.accounts.models import AuditEntry
from clinic.cases import actions as cases
from clinic.cases.models import Corpus
from clinic.errors import Conflict
from clinic.records import actions as records
from clinic.records import holdings
from clinic.records.erasure import actions
from clinic.records.models import Erasure
from clinic.replies.actions import consultations, knowledge
from clinic.replies.models import Consultation
from clinic.review.actions.items import digest, is_held_out
from clinic.review.models import Decision, Item, Track
from clinic.scoring import actions as scoring
from clinic.simplify.actions import glossary, passages
from clinic.simplify.models import Passage
from clinic.training import actions as training
from clinic.training.models import checkpoints_folder
from ml import folders
from ml.messages import InputError
from ml.terms.keys import match_key
from tests.clinic import staging_steps
from tests.clinic.steps import answer, csv_file, exported, import_records, run_jobs, start_import
from tests.clinic.study_steps import judge, opened
from tests.clinic.traces import traces
from tests.installation import Installation
from tests.language_model import language_model

ID, NAME, MARK = "ZY770315", "欧阳翀", "魑魅魍魉"


@pytest.fixture(autouse=True)
def _commit_at_once(monkeypatch):
    """A test's transaction never commits, and files are removed only on commit."""
    monkeypatch.setattr(transaction, "on_commit", lambda function: function())


def on_side(held_out, make, key=lambda text: text):
    """The first of `make(0)`, `make(1)`, … that is held out, or that is not."""
    return next(text for text in map(make, count()) if is_held_out(key(text)) == held_out)


WORDING = on_side(False, lambda number: MARK + "痛" * (number + 1), match_key)


def search(actor, identifier=ID, within=None):
    erasure = actions.find_patient(actor=actor, identifier=identifier, within=within)
    run_jobs()
    return Erasure.objects.get(pk=erasure.pk)


def erase(actor, identifier=ID, within=None):
    erasure = search(actor, identifier, within)
    actions.erase_patient(actor=actor, erasure=erasure, chosen=range(len(erasure.findings)))
    run_jobs()
    erasure.refresh_from_db()
    assert erasure.status == "done"
    return erasure


def retrained(admin, track, method):
    run = training.retrain(actor=admin, track=track, method=method)
    run_jobs()
    run.refresh_from_db()
    return run.version


def named(erasure):
    return [version["id"] for version in erasure.versions]


def ward_workbook():
    book = openpyxl.Workbook()
    visits, tests = book.active, book.create_sheet("检验")
    visits.title = "就诊"
    for row in ["病历号", "姓名", "症状"], ["0001", "甲", "发热"], [ID, NAME, f"{WORDING}，发热"], [None, None, MARK]:
        visits.append(row)
    visits.append(["0002", "乙", "头疼"])
    visits.merge_cells("A3:A4")
    for row in ["住院号", "备注"], [ID, f"{NAME}复查"], ["0002", 37.5]:
        tests.append(row)
    book.save(file := io.BytesIO())
    return ContentFile(file.getvalue(), name="ward.xlsx")


def test_a_patient_leaves_a_workbook_whose_other_rows_still_line_up(track, researcher, doctor, admin, visit):
    upload, _job = start_import(researcher, ward_workbook())
    run_jobs()
    answer(doctor, track, WORDING, "头痛", note=f"{NAME}说的")
    version = retrained(admin, track, "fast")
    upload.refresh_from_db()
    exported(upload)
    assert traces(MARK) >= {"uploads", "exports", "models", "records_upload", "records_record", "review_item"}

    client = visit(admin)
    url = client.post("/uploads/erase/", {"identifier": ID.lower()})["Location"]
    run_jobs()
    page = client.get(url).text
    assert page.count(" checked") == 2 and not any(secret in page for secret in (NAME, MARK, ID, "ward.xlsx", "检验"))
    client.post(url, {"chosen": [0, 1]})
    run_jobs()

    assert traces(ID, NAME, MARK) == set()
    assert f"{version.track} {version}" in client.get(url).text
    assert folders.verify(version.path).checksum == version.checksum
    assert AuditEntry.objects.get(action="erased").detail == {"versions": [version.pk]}
    assert Decision.objects.get().user == doctor
    upload.refresh_from_db()
    assert (upload.record_count, track.items.get(text="发热").occurrences) == (2, 1)
    sheets = exported(upload)
    assert [row[:4] for row in sheets["就诊"][1:]] == [
        ["0001", "甲", "发热", "发热"], [""] * 4, [""] * 4, ["0002", "乙", "头疼", "头痛"]
    ]  # fmt: skip
    assert sheets["检验"][1:] == [["", ""], ["0002", 37.5]]


def test_one_request_reaches_every_capability(researcher, doctor, admin, expert, visit):
    staging_track = staging_steps.staging_track()
    sheet = f"病历号,病历\n{ID},{staging_steps.EARLY}{MARK}\n2,{staging_steps.SPREAD}"
    staged = staging_steps.import_sheet(researcher, sheet, cleared=True)
    staging_steps.step(visit(doctor), staging_steps.items(staged)[0], "T1b N0 M0 IA2")
    staging_steps.exported(visit(researcher), staged)
    pasted = {"text": staging_steps.SPREAD + MARK, "identifier": ID}
    visit(doctor).post("/staging/", pasted)
    records.upload_file(actor=researcher, file=csv_file(f"病历号,症状\n{ID},{MARK}\n2,发热"), cleared=False)

    glossary.prepare()
    text = on_side(True, lambda number: f"纳差{number}天，{MARK}。")
    passages.upload(actor=doctor, file=csv_file(f"编号,原文\n{ID},{text}\n2,纳差。"), level="plain", cleared=True)
    passages.paste(actor=doctor, text=f"住院号：{ID}，{MARK}。", level="plain", cleared=False)
    run_jobs()
    passage = Passage.objects.get(reference=ID)
    shown = {"seen": None, "shown": passage.item.suggestion_id, "acknowledged": True}
    passages.approve(actor=doctor, passage=passage, texts=[f"姓名：{NAME}，{MARK}。"], **shown)
    first = passage.item.track.live().version
    design = scoring.Design("t", "q", [expert])
    study = scoring.create_model_study(actor=admin, design=design, size=5, first=first, second=None)
    run_jobs()
    judge(opened(study), expert, "W", comment=MARK)

    knowledge.prepare()
    for reference, said in ((ID, MARK), ("2", "头痛")) * 4:
        dialogue = f'编号,内容\n{reference},"患者：咳嗽，{said}\n医生：{said}多久了？"'
        consultations.import_consultations(actor=doctor, file=csv_file(dialogue), cleared=True)
        run_jobs()
    replying = Track.objects.get(capability="replies")
    library = retrained(admin, replying, replying.live().version.method)

    rows = f"编号,描述\n{ID},患者咳嗽咳痰已有三天了{MARK}\n2,患者活动以后气短已经有半年了"
    corpus = cases.create_corpus(actor=researcher, name="咳嗽", file=csv_file(rows), dictionary=None)
    run_jobs()
    assert traces(MARK) >= {"scoring_pair", "scoring_rating", "simplify_typedtext", "review_answer", "models"}

    erasure = erase(admin)
    assert traces(ID, NAME, MARK) == set()
    assert {found["kind"] for found in erasure.findings} == {"records", "staging", "simplify", "replies", "cases"}
    assert named(erasure) == [library.pk]
    (output,) = folders.load(library.path).predict([{"turns": [{"role": "patient", "text": "咳嗽，头痛"}]}])
    assert output["drafts"]
    assert (Consultation.objects.count(), Passage.objects.count(), corpus.real_items().count()) == (4, 1, 1)
    assert staging_track.items.filter(occurrences__gt=0).count() == 1
    kept = next(iter(staging_steps.exported(visit(researcher), staged).values()))
    assert [row[:2] for row in kept[1:]] == [["", ""], ["2", staging_steps.SPREAD]]
    for user, url in (doctor, staging_track.queue_url), (expert, f"/studies/{study.pk}/rate/1/"):
        assert visit(user).get(url).status_code == 200


def test_only_an_owner_or_an_administrator_erases_and_only_what_was_ticked(track, researcher, admin, make_user):
    other = make_user("other", "researcher")
    mine, theirs = import_records(researcher, "发热", "头疼"), import_records(other, "咳嗽")
    holdings.share(actor=other, holding=theirs, users=[researcher])
    assert [found["holder"] for found in search(researcher, "0001").findings] == [mine.pk]
    with pytest.raises(PermissionDenied):
        search(researcher, "0001", within=theirs)
    assert [found["likely"] for found in search(researcher, "0001", within=mine).findings] == [True]
    assert search(admin, "001").findings == []

    erasure = search(admin, "0001")
    assert [found["likely"] for found in erasure.findings] == [False, False]
    with pytest.raises(PermissionDenied):
        actions.erase_patient(actor=researcher, erasure=erasure, chosen=[1])
    with pytest.raises(InputError, match="Tick"):
        actions.erase_patient(actor=admin, erasure=erasure, chosen=[2])
    actions.erase_patient(actor=admin, erasure=erasure, chosen=[0])
    with pytest.raises(Conflict):
        actions.erase_patient(actor=admin, erasure=erasure, chosen=[1])
    run_jobs()
    assert [list(upload.records.values_list("text", flat=True)) for upload in (mine, theirs)] == [["头疼"], ["咳嗽"]]


def test_deleting_an_upload_names_its_models_and_stops_a_run(track, researcher, doctor, admin, visit):
    upload = import_records(researcher, f"{WORDING}，头疼")
    import_records(researcher, "头疼")
    answer(doctor, track, WORDING, "头痛")
    version = retrained(admin, track, "fast")
    answer(doctor, track, "头疼", "头痛")
    answer(doctor, track, WORDING, "胸闷")
    run = training.retrain(actor=admin, track=track, method="fast")
    checkpoints_folder(track).mkdir(parents=True, exist_ok=True)
    (checkpoints_folder(track) / "step").write_text(MARK)

    page = visit(researcher).post(f"/uploads/{upload.pk}/delete/", follow=True).text
    run_jobs()
    assert f"{track} {version}" in page
    assert traces(MARK) == set()
    run.job.refresh_from_db()
    assert "erased while it was training" in run.job.message and not run.decisions.filter(item__text="")
    assert track.items.get(text="头疼").decision


def test_a_corpus_goes_with_its_models_and_studies(researcher, admin, expert, visit):
    rows = [on_side(side, lambda number: f"患者咳嗽咳痰已有{number}天了{MARK}", digest) for side in (True, False)]
    corpus = cases.create_corpus(
        actor=researcher, name="咳嗽", file=csv_file("\n".join(["描述", *rows])), dictionary=None
    )
    run_jobs()
    with language_model(
        lambda request: "最近半年活动以后总觉得气不够用，夜里偶尔干咳几声，吃饭睡觉都还可以。"
    ) as server:
        training.register_endpoint(actor=admin, track=corpus.track, **server.options)
        run_jobs()
        version = corpus.track.live().version
        design = scoring.Design("t", "q", [expert])
        study = scoring.create_model_study(actor=researcher, design=design, size=1, first=version, second=None)
        cases.order_texts(actor=researcher, corpus=corpus, topic="", opening="", count=1)
        run_jobs()
    judge(opened(study), expert, "W")
    scoring.close_study(actor=researcher, study=study)
    run_jobs()
    assert "not shared with you" in visit(admin).get(f"/studies/{study.pk}/").text
    assert visit(admin).get(f"/studies/{study.pk}/export/").status_code == 403
    assert "scoring_pair" in traces(MARK)

    url = visit(researcher).post(f"/cases/{corpus.pk}/delete/")["Location"]
    run_jobs()
    assert traces(MARK) == set() and not version.path.exists()
    assert not (Corpus.objects.exists() or Track.objects.exists() or Item.objects.exists())
    assert "Deleted with its corpus" in visit(researcher).get(url).text


ERASE_WITH_REAL_COMMITS = f"""
from django.conf import settings
from clinic.accounts.actions import system_user
from django.core.files.base import ContentFile
from clinic.jobs.models import Job
from clinic.jobs.work import run_here
from clinic.records.actions import upload_file
from clinic.records.erasure.actions import erase_patient, find_patient

def holders():
    run_here(Job.objects.all())
    print(sorted(f.name for f in settings.DATA_DIR.glob("*.sqlite3*") if b"{ID}" in f.read_bytes()))

upload_file(actor=system_user(), file=ContentFile(b"id,age\\n{ID},61\\n2,45", name="a.csv"), cleared=False)
erasure = find_patient(actor=system_user(), identifier="{ID}")
holders()
erase_patient(actor=system_user(), erasure=erasure, chosen=[0])
holders()
"""


def test_sqlite_keeps_no_copy_in_its_file_or_its_log(tmp_path):
    installation = Installation(tmp_path, DATABASE_URL="", CELERY_BROKER_URL="")
    (tmp_path / "data" / "secret_key").write_text("only for tests")
    installation.manage("migrate")
    printed = installation.manage("shell", "--no-imports", "-c", ERASE_WITH_REAL_COMMITS).stdout
    assert printed.split() == ["['xinglin.sqlite3']", "[]"]
