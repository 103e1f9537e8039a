"""The main job through the API: converting, uploading, reviewing and exporting."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone

from clinic.accounts.models import AuditEntry
from clinic.api.handlers import forget_old_conversions
from clinic.api.models import Conversion
from clinic.jobs.models import Job
from clinic.records.models import Upload
from clinic.review import datasets
from clinic.review.actions.decisions import undo
from clinic.review.models import Item, Track
from tests.clinic.api_steps import caller, ok, refused, working  # noqa: F401
from tests.clinic.steps import answer, csv_file, current_terms, import_records, import_sheet, run_jobs

SHEET = "病历号,姓名,症状\n001,张伟,小溲黄，脑壳昏\n002,李娜,发烧、脑壳昏\n"


@pytest.fixture
def at(vocabulary):
    return lambda path: f"vocabularies/{vocabulary.pk}/{path}/"


def summary(wordings):
    return [(one["wording"], one["status"], [term["code"] for term in one["terms"]]) for one in wordings]


def test_a_batch_is_split_and_converted_and_nothing_is_kept(researcher, at):
    response = caller(researcher, "").post(
        at("convert"), {"texts": ["小溲黄，脑壳昏", None, "无发热、咳嗽，纳差", "咳嗽"]}
    )
    first, empty, denied, plain = ok(response)["results"]
    assert summary(first) == [("小溲黄", "exact", ["S1"]), ("脑壳昏", "flagged", [])]
    assert (first[1]["start"], first[1]["end"], first[0]["status_name"]) == (4, 7, "词表匹配")
    assert (empty, summary(plain)) == ([], [("咳嗽", "exact", ["S7"])])
    assert [(one["wording"], one["terms"]) for one in denied[:2]] == [("无发热", []), ("无咳嗽", [])]
    assert "小溲黄" in response.content.decode()
    assert not (Item.objects.exists() or Conversion.objects.exists() or Job.objects.filter(kind="convert").exists())
    assert AuditEntry.objects.get(action="convert").detail == {"texts": 4}


def test_a_batch_says_what_an_upload_of_the_same_texts_says(researcher, at):
    client, texts = caller(researcher), ["小溲黄，脑壳昏", "胸口闷、头很痛", "无发热；夜间盗汗", "咳嗽咳嗽，口不渴"]
    batch = ok(client.post(at("convert"), {"texts": texts}))["results"]
    upload = import_records(researcher, *texts)
    assert [
        record["cells"][0]["wordings"] for record in ok(client.get(f"uploads/{upload.pk}/records/"))["results"]
    ] == batch
    assert ok(client.post(at("convert"), {"texts": texts}))["results"] == batch


def test_a_batch_follows_decisions_undos_and_the_vocabulary(researcher, doctor, track, at):
    client = caller(researcher)

    def converted(text):
        return summary(ok(client.post(at("convert"), {"texts": [text]}))["results"][0])[0][1:]

    import_records(researcher, "脑壳昏", "发烧")
    batch = answer(doctor, track, "脑壳昏", "头痛")
    answer(doctor, track, "发烧")
    assert (converted("脑壳昏"), converted("發燒")) == (("confirmed", ["S8"]), ("none", []))
    undo(actor=doctor, track=track, batch=batch)
    assert converted("脑壳昏") == converted("眩晕") == ("flagged", [])
    ok(client.post(at("terms"), {"term": "头晕", "code": "S11", "synonyms": ["眩晕"]}), 201)
    assert converted("眩晕") == ("exact", ["S11"])


@pytest.mark.parametrize("cleared", [False, True])
def test_a_batch_sent_for_review_trains_only_if_cleared(cleared, researcher, doctor, track, at):
    sent = {"texts": ["=脑壳昏"], "review": True} | ({"cleared": True} if cleared else {})
    upload = ok(caller(researcher).post(at("convert"), sent))["upload"]
    assert Upload.objects.get(pk=upload).record_count == 1
    Item.objects.update(held_out=False)
    answer(doctor, track, "=脑壳昏", "头痛")
    assert datasets.learnable(track).exists() == cleared


def test_a_slow_batch_is_fetched_later_by_its_owner_and_then_expires(researcher, admin, at):
    client = caller(researcher)
    response = client.post(at("convert") + "?wait=0", {"texts": ["发烧"]})
    assert ok(response, 202)["job"]["has_no_worker"]
    assert "发烧" not in json.dumps(list(Job.objects.values()), default=str, ensure_ascii=False)
    refused(caller(admin).get(response["Location"]), 404)
    assert summary(ok(client.get(response["Location"]))["results"][0]) == [("发烧", "exact", ["S2"])]
    Conversion.objects.update(created=timezone.now() - timedelta(minutes=61))
    forget_old_conversions()
    refused(client.get(response["Location"]), 404)


def test_two_calls_take_a_file_to_its_export(researcher, vocabulary):
    client = caller(researcher)
    upload = ok(client.post("uploads/", {"file": csv_file(SHEET)}), 201)
    assert (upload["record_count"], upload["cleared"]) == (2, False)
    assert upload["columns"] == [{"title": "症状", "splitting": "list"}]
    assert [(each["vocabulary"], each["settled"]) for each in upload["coverage"]] == [(vocabulary.pk, 0.5)]
    table = client.post(f"uploads/{upload['id']}/exports/long/", headers={"Accept": "text/csv"}).getvalue().decode()
    assert "2,001,症状,症状,小溲黄,小溲黄,尿黄,S1,From the vocabulary" in table
    found = ok(client.get(f"uploads/{upload['id']}/records/?q=发热"))["results"]
    assert [(record["identifier"], record["cells"][0]["text"]) for record in found] == [("002", "发烧、脑壳昏")]
    assert {"export", "download", "view"} <= set(AuditEntry.objects.values_list("action", flat=True))


def test_a_slow_upload_and_export_are_followed_by_their_location(researcher, vocabulary):
    client = caller(researcher)
    response = client.post("uploads/?wait=0", {"file": csv_file(SHEET)})
    ok(response, 202)
    upload = ok(client.get(response["Location"]))
    response = client.post(f"uploads/{upload['id']}/exports/workbook/?wait=0")
    ok(response, 202)
    assert client.get(response["Location"]).getvalue().startswith(b"PK")


def test_columns_that_cannot_be_guessed_are_named(researcher, vocabulary):
    client, sheet = caller(researcher), "号,所见\n7,发烧\n"
    failed = client.post("uploads/", {"file": csv_file(sheet)})
    assert "at least one column" in refused(failed, 422)["error"]
    again, column = failed["Location"] + "import/", {"title": "所见", "vocabulary": vocabulary.pk}
    assert "所闻" in refused(client.post(again, {"columns": [column | {"title": "所闻"}]}), 422)["error"]
    assert "before row 9" in refused(client.post(again, {"header_row": 9}), 422)["error"]
    assert "columns.0" in refused(client.post(again, {"columns": [column | {"vocabulary": 999}]}), 422)["fields"]
    assert ok(client.post(again, {"columns": [column], "id_column": "号"}))["record_count"] == 1
    at_once = ok(client.post("uploads/", {"file": csv_file(sheet), "columns": json.dumps([column])}), 201)
    assert at_once["coverage"][0]["settled"] == 1


def test_an_upload_opens_for_its_owner_and_those_she_shares_it_with(researcher, admin, vocabulary):
    upload = import_records(researcher, "发烧")
    owner, other, url = caller(researcher), caller(admin), f"uploads/{upload.pk}/"
    owner.post(url + "exports/long/")
    for path in ("", "records/", "exports/long/"):
        refused(other.get(url + path), 404)
    assert ok(other.get("uploads/"))["results"] == []
    refused(owner.put(f"sharing/records/{upload.pk}/", {"usernames": ["nobody"]}), 422)
    ok(owner.put(f"sharing/records/{upload.pk}/", {"usernames": ["admin"]}))
    assert len(ok(other.get(url + "records/"))["results"]) == 1
    refused(other.delete(url), 403)
    refused(other.put(url + "cleared/", {"cleared": False}), 403)
    refused(other.put(f"sharing/records/{upload.pk}/", {"usernames": []}), 404)


def test_a_patient_is_found_and_then_erased_and_so_is_an_upload(researcher, admin, doctor, track):
    owner, other = caller(researcher), caller(admin)
    url = f"uploads/{ok(owner.post('uploads/', {'file': csv_file(SHEET, '张伟.csv')}), 201)['id']}/"
    search = ok(other.post("erasures/", {"identifier": "001"}), 201)
    assert [(each["owner"], each["name"], each["count"]) for each in search["findings"]] == [("researcher", None, 1)]
    assert len(ok(owner.get(url + "records/"))["results"]) == 2
    refused(caller(doctor).post(f"erasures/{search['id']}/erase/", {"chosen": [0]}), 404)
    assert ok(other.post(f"erasures/{search['id']}/erase/", {"chosen": [0]}))["status"] == "done"
    assert [record["identifier"] for record in ok(owner.get(url + "records/"))["results"]] == ["002"]
    answer(doctor, track, "脑壳昏", "头痛")
    assert ok(owner.delete(url + "?keep_decisions=true"))["whole"]
    refused(owner.get(url), 404)
    assert [item.text for item in track.items.all()] == ["脑壳昏"]


def test_the_queue_pages_through_ties_in_order(researcher, doctor, at):
    wordings = [f"怪{letter}" for letter in "甲乙丙丁戊己庚"]
    import_records(researcher, *wordings, "怪丁", "怪丁", "怪庚")
    client, url, seen = caller(doctor), at("queue") + "?limit=2", []
    while url:
        page = ok(client.get(url))
        url, seen = page["next"], seen + [item["text"] for item in page["results"]]
    assert seen == ["怪丁", "怪庚", "怪甲", "怪乙", "怪丙", "怪戊", "怪己"]
    refused(client.get(at("queue") + "?cursor=3"), 422)


def step_of(card, **answer):
    return {"action": "save", **{name: card[name] for name in ("item", "seen", "shown")}, **answer}


def test_a_step_saves_and_claims_the_next(researcher, doctor, colleague, track, at, django_assert_max_num_queries):
    import_records(researcher, "脑壳昏", "电话13812345678，脑壳昏", "心头慌", "心头慌", "心头慌", "脑壳昏", "脑壳昏")
    hers, his = caller(doctor), caller(colleague)
    card = ok(hers.post(at("queue/next")))["card"]
    assert (card["text"], ok(his.post(at("queue/next")))["card"]["text"]) == ("脑壳昏", "心头慌")
    assert "13812345678" not in json.dumps(card)
    (headache,) = ok(hers.get(at("terms") + "?q=toutong"))["results"]
    refused(hers.post(at("queue/step"), step_of(card, labels=[headache["id"], 9999])), 422)
    with django_assert_max_num_queries(30):
        turn = ok(hers.post(at("queue/step"), step_of(card, labels=[headache["id"]])))
    assert current_terms(track, "脑壳昏") == ["头痛"]
    assert turn["card"] is None or turn["card"]["text"] not in ("脑壳昏", "心头慌")
    assert ok(hers.post(at("queue/step"), step_of(card, labels=[headache["id"]])))["batch"] == turn["batch"]
    refused(his.post(at("queue/step"), step_of(card, action="none")), 409)
    refused(his.post(at("queue/undo"), {"batch": turn["batch"]}), 403)
    assert ok(hers.post(at("queue/undo"), {"batch": turn["batch"]})) == {"items": [card["item"]]}


def test_a_wording_that_holds_an_identifier_is_masked_for_doctors(researcher, doctor, track, at, visit):
    import_records(researcher, "电话13812345678")
    import_sheet(researcher, track.vocabulary, "original,standard\n手机13812345678,发热\n", holds="pairs")
    client, pages, pair = caller(doctor), visit(doctor), track.items.get(state="confirmed").pk
    shown = [client.post(at("queue/next"), body) for body in ({}, {"item": pair})]
    shown += [client.get(at("queue")), client.get(at("mapping"))]
    shown += [pages.get(track.queue_url + rest) for rest in ("", f"?item={pair}", "mapping/")]
    for response in shown:
        assert "*" * 11 in response.text
        assert "1381234" not in response.text


def test_many_wordings_are_decided_together_or_not_at_all(researcher, doctor, track, at):
    import_records(researcher, "脑壳昏", "心头慌")
    client = caller(doctor)
    first, second = ok(client.get(at("queue")))["results"]
    proposal = step_of(first, action="propose", text="头晕")
    refused(client.post(at("queue/decide"), {"decisions": [proposal, step_of(second)]}), 422)
    assert not track.vocabulary.labels.filter(term="头晕").exists()
    ok(client.post(at("queue/decide"), {"decisions": [proposal, step_of(second, action="none")]}))
    mapped = ok(client.get(at("mapping") + "?state=confirmed"))["results"]
    assert [(each["value"]["status"], each["decided_by"]) for each in mapped] == [
        ("confirmed", "doctor"),
        ("none", "doctor"),
    ]
    assert ok(client.get(at("coverage")))["settled"] == 1


def test_the_second_doctor_decides_blind(researcher, doctor, colleague, make_user, track, at):
    Track.objects.update(double_review=True)
    track.refresh_from_db()
    import_records(researcher, "脑壳昏")
    client = caller(colleague)
    before = ok(client.post(at("queue/next")))["card"]
    answer(doctor, track, "脑壳昏", "便溏")
    card = ok(client.post(at("queue/next")))["card"]
    assert card == before | {"state": "second", "seen": card["seen"]}
    for listed in ("queue", "mapping"):
        (row,) = ok(client.get(at(listed)))["results"]
        assert (row["value"]["terms"], row["decided_by"]) == ([], None)
    batch = ok(caller(researcher).post(at("convert"), {"texts": ["脑壳昏"]}))
    assert summary(batch["results"][0]) == [("脑壳昏", "flagged", [])]
    ok(client.post(at("queue/step"), step_of(card, action="none")))
    third = ok(caller(make_user("third", "doctor")).post(at("queue/next")))["card"]
    assert [[term["term"] for term in opinion["labels"]] for opinion in third["opinions"]] == [[], ["便溏"]]


def test_a_vocabulary_is_built_from_a_sheet_and_changed(researcher, admin):
    client = caller(researcher)
    vocabulary = ok(client.post("vocabularies/", {"name": "诊断"}), 201)
    url = f"vocabularies/{vocabulary['id']}/"
    sheet = ok(client.post(url + "sheets/", {"file": csv_file("code,term,synonyms\nI10,高血压,血压高\n")}))
    assert (sheet["applied"], sheet["changes"][0]["count"]) == (False, 1)
    refused(caller(admin).post(f"vocabulary-sheets/{sheet['id']}/apply/"), 404)
    assert ok(client.post(f"vocabulary-sheets/{sheet['id']}/apply/"))["applied"]
    (term,) = ok(client.get(url + "terms/"))["results"]
    assert ok(client.patch(f"{url}terms/{term['id']}/", {"status": "retired"})) == term | {"status": "retired"}
    assert ok(client.get("vocabularies/?name=诊断"))["results"] == [vocabulary]


def test_a_job_is_cancelled_and_tried_again_by_its_owner(researcher, doctor, at):
    client = caller(researcher)
    response = client.post(at("convert") + "?wait=0", {"texts": ["发烧"]})
    url = f"jobs/{response.json()['job']['id']}/"
    refused(caller(doctor).post(url + "cancel/"), 404)
    assert ok(client.post(url + "cancel/"))["status"] == "cancelled"
    assert "cancelled" in refused(client.get(response["Location"]), 422)["error"]
    assert len(ok(client.get("jobs/?status=cancelled"))["results"]) == 1
    ok(client.post(url + "retry/"))
    run_jobs()
    assert ok(client.get(url))["status"] == "done"
