"""Consultations from paste or import to an approved reply and retraining, and the graph behind the drafts."""

import json

import pytest
from django.conf import settings
from django.core.exceptions import PermissionDenied

from clinic.accounts.models import AuditEntry
from clinic.errors import Conflict
from clinic.jobs.models import Job
from clinic.replies.actions import consultations as actions
from clinic.replies.actions import knowledge
from clinic.replies.graph import StoredGraph
from clinic.replies.models import Consultation, GraphSource, GraphTriple, the_track
from clinic.review import datasets
from clinic.review.models import Answer, Item
from clinic.training import actions as training
from ml.replies.dialogue import parse_transcript
from ml.replies.grounding import ground
from ml.replies.knowledge import STARTER, MemoryGraph, read_triples
from ml.tables import read_sheets
from tests.clinic.steps import csv_file, run_jobs


@pytest.fixture(autouse=True)
def _prepared(_isolated):
    knowledge.prepare()
    run_jobs()


def fresh(consultation):
    run_jobs()
    return Consultation.objects.get(pk=consultation.pk)


def paste(doctor, text, **options):
    return fresh(actions.open_consultation(actor=doctor, text=text, **options))


def drafts(consultation):
    return consultation.item.suggestion.output["drafts"]


def approve(doctor, consultation, text):
    item = consultation.item
    shown = {"item_id": item.pk, "seen": item.decision_id, "shown": item.suggestion_id}
    actions.approve(actor=doctor, consultation=consultation, text=text, act="", **shown)
    return fresh(consultation)


def import_file(doctor, text, name="talks.csv", cleared=False):
    job = actions.import_consultations(actor=doctor, file=csv_file(text, name), cleared=cleared)
    run_jobs()
    assert not list((settings.DATA_DIR / "uploads").iterdir())
    return Job.objects.get(pk=job.pk)


def test_paste_approve_and_continue(doctor, visit):
    client = visit(doctor)
    url = client.post("/replies/", {"text": "我叫王建国，<b>发烧</b>，不咳嗽，电话13812345678"}).url
    assert "No worker is running" in client.get(url).text
    consultation = fresh(Consultation.objects.get())
    page = client.get(url).text
    assert all(draft in page for draft in drafts(consultation))
    assert "王建国" not in page and "13812345678" not in page and "<b>" not in page
    assert "王建国" not in json.dumps(consultation.item.extra, ensure_ascii=False)

    item = consultation.item
    reply = {"item_id": item.pk, "shown": item.suggestion_id, "text": "有没有头痛？", "act": "ask"}
    assert client.post(url + "approve/", reply | {"text": " "}).status_code == 422
    assert client.post(url + "approve/", reply).status_code == client.post(url + "approve/", reply).status_code == 302
    assert fresh(consultation).approved.output == {"text": "有没有头痛？", "act": "ask"}
    assert "人工智能辅助起草" in client.get(url).text

    assert client.post(url + "message/", {"item_id": item.pk, "text": "有"}).status_code == 302
    assert client.post(url + "message/", {"item_id": item.pk, "text": "有"}).status_code == 409
    assert client.post(url + "approve/", reply).status_code == 409
    consultation = fresh(consultation)
    assert [turn.text for turn in consultation.turns[1:]] == ["有没有头痛？", "有"]
    assert consultation.item.extra["grounding"]["present"] == ["发热", "头痛"]
    assert not any("发烧" in str(entry.detail) for entry in AuditEntry.objects.all())


def test_danger_comes_first_and_colleagues_get_different_consultations(doctor, colleague, visit):
    calm, urgent = paste(doctor, "有点鼻塞"), paste(doctor, "今天咳血了")
    assert "急诊" in drafts(urgent)[0]
    listed = visit(doctor).get("/replies/").text
    assert listed.index("今天咳血了") < listed.index("有点鼻塞")
    assert visit(doctor).get(the_track().queue_url).url == f"/replies/{urgent.pk}/"
    assert visit(colleague).get(the_track().queue_url).url == f"/replies/{calm.pk}/"
    page = visit(colleague).get(f"/replies/{urgent.pk}/").text
    assert "coughing blood" in page and "A colleague is reviewing" in page
    approve(doctor, urgent, "请去急诊。")
    with pytest.raises(Conflict):
        approve(colleague, urgent, "多喝水。")


def test_undo_and_closing_move_it_in_and_out_of_the_queue(doctor, visit):
    client, consultation = visit(doctor), approve(doctor, paste(doctor, "鼻塞"), "多休息。")
    url, shown = f"/replies/{consultation.pk}/", {"item_id": consultation.item_id}
    for path, extra, waiting in [("undo/", {}, True), ("close/", {"closed": "on"}, False), ("close/", {}, True)]:
        client.post(url + path, shown | extra)
        assert (client.get(the_track().queue_url).url == url) == ("鼻塞" in client.get("/replies/").text) == waiting


def test_a_disabled_or_corrected_triple_changes_waiting_drafts_without_retraining(doctor, visit):
    knowledge.remove_source(actor=doctor, source=GraphSource.objects.get())
    sheet = "头实体,关系,尾实体\n甲病,症状,发热\n甲病,症状,皮疹\n乙病,症状,发热\n"
    knowledge.import_triples(actor=doctor, file=csv_file(sheet))
    run_jobs()
    client, consultation = visit(doctor), paste(doctor, "发烧")
    assert drafts(consultation)[0] == "请问有没有皮疹？"

    def reopened():
        client.get(f"/replies/{consultation.pk}/")
        return "".join(drafts(fresh(consultation)))

    wrong = GraphTriple.objects.get(tail="皮疹")
    client.post(f"/replies/graph/{wrong.pk}/", {"head": "甲病", "relation": "症状", "tail": "耳鸣"})
    assert "耳鸣" in reopened() and "皮疹" not in reopened()
    client.post(f"/replies/graph/{GraphTriple.objects.get(tail='耳鸣').pk}/switch/", {"disable": "on"})
    knowledge.import_triples(actor=doctor, file=csv_file(sheet))
    knowledge.prepare()
    run_jobs()
    assert "耳鸣" not in reopened() and "皮疹" not in reopened()
    assert (GraphTriple.objects.count(), the_track().versions.count()) == (4, 1)
    assert Item.objects.filter(queued=True).count() == 1


def test_the_database_and_memory_agree_on_a_consultation():
    for text in ("发烧咳嗽，担心新冠", "肚子痛，拉肚子，不发烧", "有甲亢", "你好"):
        turns = parse_transcript(text)
        assert ground(StoredGraph(), turns) == ground(MemoryGraph(read_triples(STARTER)), turns)


def test_the_graph_is_searched_by_name_or_part_and_says_who_wrote_it(researcher, visit):
    client = visit(researcher)
    whole, part = (client.get("/replies/graph/", {"q": query}).text for query in ("肺炎", "梅尼"))
    assert "寒战" in whole and "耳鸣" not in whole and "Model-written starter" in whole
    assert "耳鸣" in part
    assert "No triples here" in client.get("/replies/graph/", {"q": "%"}).text
    assert client.get("/replies/").status_code == 403


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.csv",
            "问诊记录\n编号,角色,内容\n007,患者,咳嗽\n,医生,多久了？\n008,患者,头痛\n007,病人,三天\n008,医生,多休息。\n",
        ),
        ("a.csv", '编号,内容\n007,"患者：咳嗽\n医生：多久了？\n患者：三天"\n008,"头痛\n医生：多休息。"\n'),
        (
            "a.JSONL",
            "\n".join(
                json.dumps({"turns": [{"role": ("patient", "doctor")[n % 2], "text": t} for n, t in enumerate(texts)]})
                for texts in (["咳嗽", "多久了？", "三天"], ["头痛", "多休息。"])
            ),
        ),
    ],
)
def test_each_layout_imports_alike(doctor, name, text):
    assert import_file(doctor, text, name).error is None
    waiting, answered = Consultation.objects.order_by("pk")
    assert [turn.text for turn in waiting.turns] == ["咳嗽", "多久了？", "三天"]
    assert waiting.item.queued and len(drafts(waiting)) == 3
    assert answered.closed and not answered.item.queued
    assert not datasets.confirmed(the_track()).exists()


@pytest.mark.parametrize(
    ("text", "cause"), [("编号,角色,内容\n1,患者,咳嗽\n2,护士,你好\n", "row 3"), ("角色,内容\n患者,咳嗽\n", "编号")]
)
def test_a_faulty_file_imports_nothing_and_says_why(doctor, text, cause):
    assert cause in import_file(doctor, text).message
    assert not Consultation.objects.exists()


def test_only_cleared_replies_are_learnt_and_come_back_as_drafts(doctor, admin):
    rows = "".join(f'"拉肚子{days}天了\n医生：腹泻期间要注意补水。"\n' for days in range(1, 5))
    import_file(doctor, "内容\n" + rows, cleared=True)
    approve(doctor, paste(doctor, "睡不着"), "建议睡前不要看手机。")
    training.retrain(actor=admin, track=the_track(), method="retrieval")
    run_jobs()
    training.promote(actor=admin, version=the_track().versions.last(), reason="test")
    assert "腹泻期间要注意补水。" in drafts(paste(doctor, "拉肚子好几天了"))[0]
    assert "手机" not in "".join(drafts(paste(doctor, "睡不着")))


def test_erasing_leaves_no_wording_and_nothing_to_learn(doctor, colleague):
    consultation = approve(doctor, paste(doctor, "脚踝扭了", cleared=True), "脚踝先冰敷。")
    actions.add_message(actor=doctor, consultation=consultation, item_id=consultation.item_id, text="好的")
    consultation = fresh(consultation)
    assert len({item.held_out for item in Item.objects.all()}) == 1
    with pytest.raises(PermissionDenied):
        actions.erase(actor=colleague, consultation=consultation)
    actions.erase(actor=doctor, consultation=consultation)
    assert "脚踝" not in str([*Item.objects.values(), *Answer.objects.values()])
    assert not datasets.learnable(the_track()) and not datasets.held_out(the_track())


def test_approved_replies_are_exported_with_names_only_for_their_writer(doctor, colleague, visit, tmp_path):
    consultation = approve(doctor, paste(doctor, "我咳嗽三天了", reference="A7"), "赵先生，有痰吗？")
    paste(doctor, "我头痛")
    for reader, reply in (doctor, "赵先生，有痰吗？"), (colleague, "*先生，有痰吗？"):
        (file := tmp_path / "replies.xlsx").write_bytes(visit(reader).post("/replies/export/").getvalue())
        (_header, row), page = read_sheets(file)[0].rows, visit(reader).get(f"/replies/{consultation.pk}/").text
        assert row[1:4] == ["A7", "我咳嗽三天了", reply] and "approved by doctor" in row[4]
        assert ("赵先生" in page) == (reader == doctor)
    assert AuditEntry.objects.filter(action="export_replies").count() == 2
