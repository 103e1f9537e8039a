"""The other four capabilities, studies and models through the API, with real small models."""

import json

import pytest
from django.core.files.base import ContentFile

from clinic.accounts.models import AuditEntry
from clinic.review.capabilities import CAPABILITIES
from clinic.review.models import Track
from tests.clinic.api_steps import caller, ok, refused, working  # noqa: F401
from tests.clinic.staging_steps import EARLY, SPREAD, staging_track
from tests.clinic.steps import answer, csv_file, import_records, run_jobs
from tests.clinic.study_steps import sheet_of
from tests.clinic.test_cases import EDIT, tiny_models  # noqa: F401

PHONE = "13812345678"


def prepare(capability):
    CAPABILITIES[capability].prepare()
    run_jobs()


def seen(shown, *names):
    return {name: shown[name] for name in (*names, "seen", "shown")}


def test_a_pasted_record_is_staged_masked_and_confirmed_blind(researcher, admin, doctor, colleague):
    staging_track()
    Track.objects.update(double_review=True)
    client = caller(researcher)
    assert "CEA" in refused(client.post("staging/records/", {"text": EARLY, "markers": {"CEA": "?x"}}), 422)["fields"]
    sent = {"text": f"电话{PHONE}。{EARLY}", "identifier": "住院7", "edition": 8, "markers": {"CEA": "12"}}
    record = ok(client.post("staging/records/", sent), 201)
    assert (record["suggestion"]["substage"], record["confirmed"], record["markers"][0]["raised"]) == (
        "IA2",
        None,
        True,
    )
    assert record["evidence"]
    url = f"staging/sources/{record['source_id']}/records/1/"
    refused(caller(admin).get(url), 404)

    first, second = caller(doctor), caller(colleague)
    card = ok(first.post("staging/queue/next/"))["card"]
    assert PHONE not in json.dumps(card) and "住院7" not in json.dumps(card, ensure_ascii=False)
    stage = {"action": "save", "t": "T3", "n": "N0", "m": "M0", "group": "IIB"}
    refused(first.post("staging/queue/step/", seen(card, "item") | stage | {"group": "IV"}), 422)
    assert ok(first.post("staging/queue/step/", seen(card, "item") | stage))["remaining"]["needs_colleagues"] == 1
    card = ok(second.post("staging/queue/next/"))["card"]
    assert "IIB" not in json.dumps([card, ok(client.get(url))])
    batch = ok(second.post("staging/queue/step/", seen(card, "item") | stage))["batch"]
    assert ok(client.get(url))["confirmed"]["substage"] == "IIB"
    assert ok(first.get("staging/confirmed/"))["results"][0]["confirmed"]["t"] == "T3"
    assert (ok(client.get("staging/cohort/"))["confirmed"], ok(caller(admin).get("staging/cohort/"))["total"]) == (1, 0)
    ok(second.post("staging/queue/undo/", {"batch": batch}))
    assert ok(client.get(url))["confirmed"] is None


def test_a_staging_sheet_is_guessed_overruled_and_exported_until_staging_is_off(researcher, admin):
    staging_track()
    client, sheet = caller(researcher), f"编号,病历,甲\n1,{EARLY},{SPREAD}\n2,,\n"
    assert ok(client.post("staging/sources/", {"file": csv_file(sheet)}), 201)["columns"] == {
        "编号": "id",
        "病历": "text",
    }
    named = json.dumps([{"title": "甲", "holds": "text"}])
    source = ok(client.post("staging/sources/", {"file": csv_file(sheet), "columns": named}), 201)
    url = f"staging/sources/{source['id']}/"
    spread, blank = ok(client.get(url + "records/"))["results"]
    assert (spread["suggestion"]["stage"], blank["state"]) == ("IV", None)
    assert client.post(url + "export/").getvalue().startswith(b"PK")
    failed = client.post("staging/sources/", {"file": csv_file("甲,乙\n1,肺癌\n")})
    assert "holds the text" in refused(failed, 422)["error"]
    assert ok(client.post(failed["Location"] + "import/", {"columns": [{"title": "乙", "holds": "text"}]}))["ready"]
    assert ok(client.delete(failed["Location"]))["status"] == "done"
    changed = ok(caller(admin).put("staging/settings/", {"enabled": False, "upper_limits": {"CEA": 7}}))
    assert changed["upper_limits"]["CEA"] == 7
    refused(client.get(url + "records/"), 409)


def test_a_passage_is_drafted_masked_approved_and_handed_out(researcher, admin, doctor):
    prepare("simplify")
    owner, reviewer = caller(researcher), caller(doctor)
    passage = ok(owner.post("simplify/passages/", {"text": f"联系电话{PHONE}。患者有呼吸困难，每日服药2次。"}), 201)
    url = f"simplify/passages/{passage['id']}/"
    assert "No doctor has approved" in passage["label"]
    refused(caller(admin).get(url), 404)
    refused(owner.get(url + "handout/"), 409)
    claimed = ok(reviewer.post("simplify/queue/next/"))["passage"]
    assert claimed == passage and PHONE not in json.dumps(claimed)
    texts = [sentence["text"].replace("2", "3") for sentence in claimed["sentences"]]
    approval = seen(claimed) | {"texts": texts}
    assert "may change a fact" in refused(reviewer.post(url + "approve/", approval), 422)["error"]
    approved = ok(reviewer.post(url + "approve/", approval | {"acknowledged": True}))
    assert "approved by doctor" in approved["label"] and "3次" in approved["text"]
    assert PHONE in ok(owner.get(url + "handout/"))["text"]
    assert PHONE not in json.dumps(ok(reviewer.get(url + "handout/")))
    ok(reviewer.post("simplify/queue/undo/", {"batch": approved["batch"]}), 204)

    ok(owner.post("glossary/", {"term": "甲乙症", "plain": "一种怪病", "replaces": True}), 201)
    source = ok(owner.post("simplify/sources/", {"file": csv_file("编号,原文\nA1,患者有甲乙症。\n")}), 201)
    (row,) = ok(owner.get(f"simplify/sources/{source['id']}/passages/"))["results"]
    assert (row["reference"], "一种怪病" in row["text"]) == ("A1", True)
    again = ok(owner.post(f"simplify/passages/{row['id']}/write-again/"))
    assert again["shown"] != row["shown"]
    assert ok(owner.post("glossary/import/", {"file": csv_file("术语,解释\n丙丁症,另一种病\n")})) == {"entries": 1}
    refused(reviewer.get(f"simplify/sources/{source['id']}/passages/"), 404)


def test_a_consultation_is_drafted_answered_and_continued(doctor, colleague):
    prepare("replies")
    client = caller(doctor)
    opened = ok(client.post("consultations/", {"text": f"咳嗽三天，有点发烧，电话{PHONE}"}), 201)
    url = f"consultations/{opened['id']}/"
    assert opened["drafts"] and opened["reply"] is None and PHONE not in json.dumps(opened)
    assert ok(client.post("consultations/next/"))["consultation"]["id"] == opened["id"]
    assert ok(caller(colleague).post("consultations/next/"))["consultation"] is None
    approved = ok(client.post(url + "approve/", seen(opened, "item_id") | {"text": "请问有没有痰？"}))
    assert (approved["reply"], "approved by doctor" in approved["label"]) == ("请问有没有痰？", True)
    ok(client.post(url + "take-back/", {"item_id": opened["item_id"]}), 204)
    assert PHONE in ok(client.post(url + "approve/", seen(opened, "item_id") | {"text": f"我会打{PHONE}"}))["reply"]
    assert PHONE not in json.dumps(ok(caller(colleague).get(url)))
    later = ok(client.post(url + "messages/", {"item_id": opened["item_id"], "text": "有黄痰"}))
    assert [turn["role"] for turn in later["turns"]] == ["patient", "doctor", "patient"]
    refused(client.post(url + "approve/", seen(opened, "item_id") | {"text": "迟到的回复"}), 409)
    assert AuditEntry.objects.filter(action="view", subject=f"replies.consultation:{opened['id']}").exists()

    # Danger signs do not wait for a worker.
    late = client.post("consultations/?wait=0", {"text": "突然剧烈胸痛，大汗，喘不上气"})
    assert (bool(ok(late, 202)["dangers"]), late.json()["drafts"]) == (True, [])
    assert ok(client.get(late["Location"]))["drafts"]
    assert [each["id"] for each in ok(client.get("consultations/?urgent=true"))["results"]] == [late.json()["id"]]
    assert (
        ok(client.post("graph/sources/", {"file": csv_file("头实体,关系,尾实体\n甲乙症,症状,丙丁\n")}))["status"]
        == "done"
    )
    ok(client.post("consultations/import/", {"file": csv_file("编号,角色,内容\n9,患者,头痛两天\n")}))
    imported = ok(client.get("consultations/"))["results"][-1]
    assert ok(client.get(f"consultations/{imported['id']}/"))["turns"] == [{"role": "patient", "text": "头痛两天"}]
    assert ok(client.get("graph/triples/?q=甲乙症"))["results"][0]["tail"] == "丙丁"


@pytest.mark.usefixtures("tiny_models")
def test_a_corpus_learns_writes_labelled_texts_and_guards_edits(researcher, admin, doctor, expert, settings):
    client, starter = caller(researcher), (settings.PACKAGE_DIR / "starter" / "lung-cancer-cases.tsv").read_text()
    refused(client.post("corpora/", {"name": "肺癌", "file": csv_file(starter, "cases.tsv")}), 422)
    corpus = ok(client.post("corpora/", {"name": "肺癌", "file": csv_file(starter, "cases.tsv"), "cleared": True}), 201)
    url = f"corpora/{corpus['id']}/"
    assert (corpus["descriptions"], corpus["live_version"]) == (60, None)
    ok(client.post(url + "find-words/"))
    word = ok(caller(doctor).get(url + "words/"))["results"][0]
    ok(caller(doctor).put(f"{url}words/{word['id']}/", {"seen": "proposed", "status": "active"}), 204)
    ok(client.post(url + "train/"))
    assert ok(client.get(url))["words"]["active"] == 1
    earlier, (text,) = (
        ok(client.post(url + "orders/", {"opening": "最近", "count": 1}), 201)["texts"] for _ in range(2)
    )
    assert text["id"] != earlier[0]["id"]
    assert (text["label"], text["text"][:2]) == ("Synthetic: not a real patient", "最近")
    real = max(starter.splitlines()[1].split("\t"), key=len)
    assert "real record" in refused(client.put(f"{url}texts/{text['id']}/", {"text": real}), 422)["error"]
    assert ok(client.put(f"{url}texts/{text['id']}/", {"text": EDIT}))["text"] == EDIT
    refused(caller(admin).get(url + "texts/"), 404)
    assert ok(client.post(f"{url}scores/{ok(client.get(url))['live_version']}/"))["metrics"]
    ok(client.post(f"{url}texts/{earlier[0]['id']}/discard/"), 204)
    assert [each["text"] for each in ok(client.get(url + "texts/"))["results"]] == [EDIT]
    version = ok(client.get(url))["live_version"]
    study = ok(client.post("studies/", {"title": "试", "raters": [expert.pk], "first": version, "size": 1}), 201)
    assert study["second_name"] == "Originals"
    assert client.post(url + "export/").getvalue().startswith(b"PK")
    assert len(ok(client.delete(url))["versions"]) == 1


def test_a_study_is_blind_until_it_closes(researcher, expert, make_user):
    other, owner = make_user("other", "expert"), caller(researcher)
    raters = [rater["id"] for rater in ok(owner.get("studies/choices/"))["raters"]]
    sent = {"file": csv_file(sheet_of(4)), "title": "试评", "raters": raters, "first_column": "SYSTEM-ONE"}
    url = f"studies/{ok(owner.post('studies/from-sheet/', sent), 201)['id']}/"
    ok(owner.put(url, {"title": "改名", "raters": raters}), 204)
    rater = caller(expert)
    refused(rater.get(url + "pairs/1/"), 404)
    ok(owner.post(url + "open/"), 204)
    before = ok(caller(other).get(url + "pairs/"))
    shown, pair = [ok(rater.get("studies/assigned/"))], ok(rater.get(url + "pairs/1/"))
    while pair:
        shown.append(pair)
        choice = {"choice": "left" if pair["left"].startswith("甲") else "right", "comment": "MY-VIEW"}
        pair = ok(rater.put(f"{url}pairs/{pair['answer']['position']}/", choice))["next"]
    # Nothing but the texts and the position differs between pairs, whichever side each source is on.
    blind = {
        json.dumps(each | {"left": "", "right": "", "answer": each["answer"] | {"position": 0}}) for each in shown[1:]
    }
    assert (len(shown), len(blind)) == (5, 1) and "SYSTEM-ONE" not in json.dumps(shown)
    assert ok(caller(other).get(url + "pairs/")) == before
    running = ok(owner.get(url))
    assert ([each["answered"] for each in running["raters"]], running["statistics"]) == ([4, 0], None)
    assert "MY-VIEW" not in json.dumps(running)
    refused(owner.post(url + "export/"), 409)
    assert ok(owner.post(url + "close/"))["statistics"]["pairs"] == {"wins": 4, "ties": 0, "losses": 0}
    assert owner.post(url + "export/").getvalue().startswith(b"PK")
    refused(rater.get(url + "pairs/1/"), 409)
    refused(rater.put(url + "pairs/1/", {"choice": "tie"}), 409)


def test_a_model_is_retrained_compared_promoted_rolled_back_and_moved(researcher, doctor, admin, track):
    import_records(researcher, "脑壳昏")
    track.items.update(held_out=False)
    answer(doctor, track, "脑壳昏", "头痛")
    client, url = caller(admin), f"tracks/{track.pk}/"
    first = ok(client.patch(url, {"retrain_after": 50}))["live"]["version"]
    assert ok(client.patch(url, {"retrain_nightly": True}))["retrain_after"] == 50
    version = f"versions/{ok(client.post(url + 'retrain/'), 201)['id']}/"
    assert ok(client.post(version + "comparison/"))["live"] == first
    release = ok(client.post(version + "promote/"))
    refused(client.post(version + "promote/"), 409)
    release = ok(client.post(f"releases/{release['id']}/threshold/", {"threshold": None}))
    assert ok(client.post(f"releases/{release['id']}/roll-back/"))["version"] == first
    archive = ContentFile(client.get(version + "archive/").getvalue(), name="model.zip")
    ok(client.post(url + "versions/", {"archive": archive}))
    assert [each["number"] for each in ok(client.get(url + "versions/"))["results"]] == [3, 2, 1]
