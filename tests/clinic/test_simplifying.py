import pytest
from django.urls import reverse

from clinic.accounts.models import AuditEntry
from clinic.review import datasets
from clinic.review.models import Answer, Item
from clinic.simplify.actions import glossary, passages
from clinic.simplify.models import GlossaryEntry, Passage, Source, the_track
from clinic.training import actions as training
from ml.tables import read_sheets
from tests.clinic.steps import csv_file, run_jobs
from tests.language_model import language_model

TEXT = "姓名：张伟，纳差。\n\nTake aspirin 100 mg for hypertension."
EDITED = ["姓名：**，胃口差。", "Take aspirin 100 mg for your high blood pressure."]


@pytest.fixture(autouse=True)
def _prepared(_isolated):
    glossary.prepare()
    run_jobs()


def paste(user, text=TEXT, cleared=False):
    passage = passages.paste(actor=user, text=text, level="plain", cleared=cleared)
    run_jobs()
    return Passage.objects.get(pk=passage.pk)


def url(name, thing):
    return reverse(f"simplify:{name}", args=[thing.pk])


def approve(client, passage, texts, **more):
    item = Item.objects.get(pk=passage.item_id)
    form = {"texts": texts, "shown": item.suggestion_id, "seen": item.decision_id or "", **more}
    return client.post(url("approve", passage), form, headers={"HX-Request": "true"})


def test_a_pasted_passage_is_drafted_approved_and_printed(doctor, colleague, visit):
    client = visit(doctor)
    client.post(reverse("simplify:sources"), {"text": TEXT.replace("\n", "\r\n"), "level": "plain"})
    run_jobs()
    passage = Passage.objects.get()
    page = client.get(url("passage", passage)).text
    assert "<del>hypertension</del>" in page and "<ins>high blood pressure</ins>" in page
    assert client.get(url("handout", passage)).status_code == 409

    assert (
        approve(client, passage, ["姓名：**，胃口差。", f"{EDITED[1]} Tel 010-88886666"], acknowledged="on").status_code
        == 200
    )
    handout = client.get(url("handout", passage)).text
    assert f"姓名：张伟，胃口差。\n\n{EDITED[1]} Tel 010-88886666" in handout
    assert "机器辅助" in handout and "doctor" in handout
    for name in ("passage", "handout"):
        seen = visit(colleague).get(url(name, passage)).text
        assert "胃口差" in seen and "张伟" not in seen and "88886666" not in seen
    assert "张伟" not in str(list(AuditEntry.objects.values()) + list(Answer.objects.values()))


def test_a_doctors_own_error_is_caught_and_needs_her_word(doctor, visit):
    passage, client = paste(doctor), visit(doctor)
    wrong = [EDITED[0], "Take aspirin 10 mg <b>for</b> hypertension."]
    checked = client.post(url("check", passage), {"texts": wrong, "number": 1}).text
    assert "A number is not in the original" in checked and "<b>for" not in checked
    assert approve(client, passage, wrong).status_code == 422
    assert approve(client, passage, wrong[:1]).status_code == 409
    assert not datasets.confirmed(the_track())
    assert approve(client, passage, wrong, acknowledged="on").status_code == 200


def test_only_cleared_edits_train_and_undo_takes_them_back(doctor, visit):
    client, cleared = visit(doctor), paste(doctor, cleared=True)
    for passage in (cleared, paste(doctor)):
        approve(client, passage, EDITED)
    track = the_track()
    [decision] = datasets.learnable(track) | datasets.held_out(track)
    assert decision.item_id == cleared.item_id and decision.answer.output["text"] == "\n\n".join(EDITED)
    client.post(url("undo", cleared), {"batch": decision.batch})
    assert not datasets.learnable(track) | datasets.held_out(track)
    assert client.get(url("handout", cleared)).status_code == 409


def test_a_sheet_is_reviewed_by_doctors_and_exported_by_its_owner(researcher, doctor, admin, visit, tmp_path):
    sheet = csv_file("出院小结\n编号,原文\n007,Mild edema.\n\n008,=Severe dyspnea.\n")
    visit(researcher).post(reverse("simplify:sources"), {"file": sheet, "level": "plain"})
    run_jobs()
    source, first = Source.objects.get(), Passage.objects.get(row=3)
    assert visit(doctor).get(the_track().queue_url).url == url("passage", first)
    assert approve(visit(researcher), first, ["Mild swelling."]).status_code == 403
    approve(visit(doctor), first, ["Mild swelling."])
    assert visit(doctor).get(url("source", source)).status_code == 404
    assert visit(admin).get(url("passage", first)).status_code == 404

    (tmp_path / "export.xlsx").write_bytes(visit(researcher).post(url("export", source)).getvalue())
    _, approved, pending = read_sheets(tmp_path / "export.xlsx")[0].rows
    assert approved[1:4] == ["007", "Mild edema.", "Mild swelling."] and "approved by doctor" in approved[4]
    assert pending[3:5] == ["=Severe shortness of breath.", "Machine-written draft. No doctor has approved it."]


def test_bad_input_is_refused_with_its_cause(doctor, visit):
    client = visit(doctor)
    for text, cause in (("", "Either paste"), ("Go. " * 951, "950 sentences")):
        assert cause in client.post(reverse("simplify:sources"), {"text": text, "level": "plain"}).text
    assert not Source.objects.exists()
    source = passages.upload(actor=doctor, file=csv_file("a,b\n1,2"), level="plain", cleared=False)
    run_jobs()
    assert "lacks a column" in client.get(url("source", source)).text


def test_deleting_erases_the_text_and_its_corrections(doctor, colleague, visit):
    passage = paste(doctor, cleared=True)
    approve(visit(doctor), passage, EDITED)
    assert visit(colleague).post(url("delete", passage.source)).status_code == 404
    visit(doctor).post(url("delete", passage.source))
    assert "aspirin" not in str([list(model.objects.values()) for model in (Item, Answer, Passage, Source)])
    assert not datasets.learnable(the_track()) | datasets.held_out(the_track())


def test_glossary_edits_reach_the_next_draft(doctor, visit):
    client, passage = visit(doctor), paste(doctor, "Edema and zoonosis.")
    first_draft = passage.item.suggestion_id
    client.post(reverse("simplify:new_entry"), {"term": "zoonosis", "plain": "an illness from animals"})
    client.post(reverse("simplify:import_glossary"), {"file": csv_file("术语,解释,替换\nedema,puffiness,是")})
    client.post(url("write_again", passage), {"level": "plain"})
    run_jobs()
    assert Passage.objects.get().item.suggestion.output["text"] == "Puffiness and zoonosis (an illness from animals)."
    assert approve(client, Passage.objects.get(), ["Edema."], shown=first_draft).status_code == 409

    client.post(url("delete_entry", GlossaryEntry.objects.get(term="edema")))
    glossary.prepare()
    assert not GlossaryEntry.objects.filter(term="edema")
    assert "Ambiguous" in client.get(reverse("simplify:glossary"), {"q": "mitral sten"}).text
    assert "Row 2" in client.post(reverse("simplify:import_glossary"), {"file": csv_file("term,plain\nx,")}).text


def test_double_review_prints_nothing_until_two_agree(doctor, colleague, admin, visit):
    training.configure(actor=admin, track=the_track(), double_review=True, retrain_after=None, retrain_nightly=False)
    passage = paste(doctor)
    approve(visit(doctor), passage, EDITED)
    assert visit(doctor).get(url("handout", passage)).status_code == 409
    assert "for your" not in visit(colleague).get(url("passage", passage)).text
    approve(visit(colleague), passage, EDITED)
    assert visit(doctor).get(url("handout", passage)).status_code == 200


def test_a_registered_language_model_is_compared_promoted_and_shown_corrections(doctor, admin, visit):
    for number in range(12):
        passage = paste(doctor, f"Ambulate {number} times.", cleared=True)
        approve(visit(doctor), passage, [f"Go and walk {number} times."])
    with language_model(lambda prompt: prompt.replace("Ambulate", "Go and walk")) as server:
        training.register_endpoint(actor=admin, track=the_track(), **server.options)
        run_jobs()
        candidate = the_track().versions.get(method="endpoint")
        assert candidate.comparisons.get().difference > 0
        training.promote(actor=admin, version=candidate)
        assert paste(doctor, "Ambulate 50 times.").item.suggestion.output["text"] == "Go and walk 50 times."
    assert server.requests[-1]["messages"][2]["content"].startswith("Go and walk")
